#include "services/resolver/controllers/operator_controller.h"

#include "services/resolver/controllers/additions.h"
#include "services/resolver/controllers/bundle_deployment_controller.h"
#include "services/resolver/controllers/bundle_deployment_status.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/controllers/removal.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/version/range.h"

namespace chandler::controllers {
namespace {

using conditions::Truth;

std::string PackageOfOperator(const kube::Object& object) {
  return std::string(json::Text(controller::FieldsOf(object, "spec.packageName")));
}

std::string RevisionOwnerOf(const kube::Object& object) {
  return rollout::Owner{rollout::kBundleDeploymentKind.kind, object.name}.Key();
}

// Why the Operator cannot be acted on, or "".
std::string SpecFault(const kube::Object& object, const select::Request& request) {
  if (request.package.empty()) return "spec.packageName is required";
  if (object.name.size() > kMaxBundleDeploymentName)
    return fmt::format("the name is longer than {} characters", kMaxBundleDeploymentName);
  const absl::Status range =
      request.range.empty() ? absl::OkStatus() : version::Range::Parse(request.range).status();
  return range.ok() ? "" : fmt::format("invalid .spec.version: {}", range);
}

absl::StatusOr<std::string> ProvisionerFor(const catalog::Bundle& bundle) {
  const auto property =
      std::ranges::find(bundle.properties, "olm.bundle.mediatype", &catalog::Property::type);
  if (property == bundle.properties.end() || property->value == R"("registry+v1")")
    return kRegistryProvisioner;
  if (property->value == R"("plain+v0")") return kPlainProvisioner;
  return absl::InvalidArgumentError(fmt::format("unknown bundle mediatype: {}",
                                                json::Text(json::Parse(property->value).value_or(nullptr))));
}

json::Value AddedOperator(const std::string& package, const std::string& channel) {
  json::Value added;
  json::Edit(added, "spec")["packageName"] = package;
  if (!channel.empty()) json::Edit(added, "spec")["channel"] = channel;
  return added;
}

conditions::Condition NotInstalled(Truth status, std::string message) {
  return {"Installed", status, status == Truth::kFalse ? "InstallationFailed" : "InstallationStatusUnknown",
          std::move(message)};
}

}  // namespace

OperatorController::OperatorController(const Services& services, mirror::Mirror& bundle_deployments)
    : services_(services),
      bundle_deployments_(bundle_deployments),
      operators_(services.mirrors.watcher, {kOperatorKind}, {.fields = {"spec", "status"}},
                 PackageOfOperator),
      controller_({.name = "operator", .workers = 2, .leader = &services.leader}, services.client,
                  std::bind_front(&OperatorController::Reconcile, this)) {
  const auto census = [this](const std::function<void(const Participant&)>& visit) {
    if (operators_.state() == mirror::State::kAbsent) return true;
    if (operators_.state() != mirror::State::kCurrent ||
        bundle_deployments_.state() == mirror::State::kUnsynced)
      return false;
    for (const kube::ObjectPtr& object : operators_.All()) visit(ParticipantOf(*object));
    return true;
  };
  subscriptions_ = {services.FollowCatalogs(operators_, controller_),
                    services.planner.Join(kOperatorKind.kind, census,
                                          std::bind_front(&controller::Controller::Enqueue, &controller_))};
  controller_.Watch(operators_, controller::ByName);
  controller_.Watch(bundle_deployments, controller::ByName);
  controller_.Watch(services.mirrors.sets, [](const mirror::Delta&) { return std::vector<std::string>(); });
}

kube::ObjectPtr OperatorController::ChildOf(const kube::Object& object) const {
  kube::ObjectPtr child = bundle_deployments_.Find(object.name);
  return child && child->IsOwnedBy(object.uid) ? child : nullptr;
}

Participant OperatorController::ParticipantOf(const kube::Object& object) const {
  const json::Value fields = controller::FieldsOf(object);
  const bool ignores_edges = json::Text(fields, "spec.upgradeConstraintPolicy") == "Ignore";
  Participant participant = {.object = object,
                             .kind = kOperatorKind.kind,
                             .request = {.package = std::string(json::Text(fields, "spec.packageName")),
                                         .range = std::string(json::Text(fields, "spec.version")),
                                         .policy = ignores_edges ? select::Policy::kSelfCertified
                                                                 : select::Policy::kCatalogProvided},
                             .adds_dependencies = true};
  if (const std::string_view channel = json::Text(fields, "spec.channel"); !channel.empty())
    participant.request.channels.emplace_back(channel);
  const kube::ObjectPtr child = ChildOf(object);
  if (!child) return participant;
  participant.held = BundleIdentity::Of(child->annotations);
  const std::vector<rollout::Revision> revisions =
      rollout::ToRevisions(services_.mirrors.sets.Indexed(RevisionOwnerOf(object)));
  if (const rollout::Revision* revision = InstalledRevision(revisions)) {
    participant.installed = BundleIdentity::Of(revision->object.annotations);
  } else if (InstallVerdict(*child).status == Truth::kTrue) {
    participant.installed = participant.held;  // Somebody else fulfils it.
  }
  // The package of an Operator can be changed, and edges do not lead from one package to another.
  if (participant.installed && participant.installed->package != participant.request.package)
    participant.request.policy = select::Policy::kSelfCertified;
  return participant;
}

absl::StatusOr<controller::Outcome> OperatorController::Reconcile(const std::string& name,
                                                                  controller::Pass& pass) {
  const kube::ObjectPtr stored = operators_.Find(name);
  if (!stored) {
    services_.planner.Forget(rollout::Owner{kOperatorKind.kind, name}.Key());
    return controller::Outcome::Done();
  }
  kube::Object object = *stored;
  const Participant participant = ParticipantOf(*stored);
  const conditions::Conditions said =
      conditions::FromJson(json::Items(controller::FieldsOf(object, "status.conditions")));
  Findings findings;
  if (object.deleted) {
    const Removal removal = {operators_,
                             object,
                             {rollout::kBundleDeploymentKind, "", name},
                             RevisionOwnerOf(object),
                             {},
                             services_.planner.Leave(participant)};
    ASSIGN_OR_RETURN(const std::string waiting,
                     Uninstall(removal, services_.mirrors, services_.events, pass));
    if (waiting.empty()) return controller::Outcome::Done();
    findings.resolved = {"Resolved", Truth::kUnknown, "ResolutionUnknown", "uninstalling: " + waiting};
  } else if (std::string fault = SpecFault(object, participant.request); !fault.empty()) {
    findings.resolved = {"Resolved", Truth::kUnknown, "InvalidSpec", std::move(fault)};
  } else {
    const std::shared_ptr<const select::CatalogList> catalogs = services_.publisher.holder().Get();
    if (!catalogs) return controller::Outcome::Done();
    ASSIGN_OR_RETURN(const Planner::Verdict verdict, services_.planner.Decide(participant, *catalogs));
    if (const auto wait = services_.AwaitCatalog(verdict.plan.decision, *catalogs, object, said))
      return *wait;
    findings = Fulfil(object, verdict, pass);
  }
  const absl::Status failure = findings.failure;
  if (!absl::IsAborted(failure)) RETURN_IF_ERROR(Report(object, std::move(findings), pass));
  RETURN_IF_ERROR(failure);
  return controller::Outcome::Done();
}

OperatorController::Findings OperatorController::Fulfil(kube::Object& object, const Planner::Verdict& verdict,
                                                        controller::Pass& pass) {
  const solve::Plan& plan = verdict.plan;
  Findings findings = {
      .is_needed = verdict.is_needed,
      .failure = AddDependencies(operators_, object, plan.additions, AddedOperator, services_.events, pass)};
  if (plan.target == nullptr) {
    std::string why = findings.failure.ok() ? verdict.obstacle : std::string(findings.failure.message());
    if (why.empty()) why = "no catalog is available; keeping what is installed";
    findings.resolved = {"Resolved", Truth::kFalse, "ResolutionFailed", std::move(why)};
    return findings;
  }
  findings.image = plan.target->image;
  findings.resolved = {"Resolved", Truth::kTrue, "Success",
                       fmt::format("resolved to {}{}{}", Quote(findings.image),
                                   plan.held_back.empty() ? "" : "; ", plan.held_back)};
  const absl::StatusOr<kube::Object> child = Deploy(object, *plan.target, pass);
  findings.failure.Update(child.status());
  findings.installed = child.ok() ? InstallVerdict(*child)
                                  : NotInstalled(Truth::kFalse, std::string(child.status().message()));
  return findings;
}

absl::StatusOr<kube::Object> OperatorController::Deploy(kube::Object& object, const catalog::Bundle& bundle,
                                                        controller::Pass& pass) {
  const kube::ObjectPtr stored = bundle_deployments_.Find(object.name);
  if (stored && !stored->IsOwnedBy(object.uid)) {
    return absl::FailedPreconditionError(
        fmt::format("BundleDeployment {} exists and is not controlled by this Operator", Quote(object.name)));
  }
  ASSIGN_OR_RETURN(const std::string provisioner, ProvisionerFor(bundle));
  const BundleIdentity target = BundleIdentity::Of(bundle);
  json::Value body = json::Object{{"apiVersion", rollout::kBundleDeploymentKind.ApiVersion()},
                                  {"kind", rollout::kBundleDeploymentKind.kind}};
  json::Edit(body, "spec")["provisionerClassName"] = kPlainProvisioner;
  json::Edit(body, "spec.template.spec")["provisionerClassName"] = provisioner;
  json::Edit(body, "spec.template.spec.source") = {{"type", "image"},
                                                   {"image", json::Object{{"ref", target.image}}}};
  RETURN_IF_ERROR(pass.SetFinalizer(operators_, object, kUninstallFinalizer, true));
  if (stored) {
    const json::Value fields = controller::FieldsOf(*stored);
    const std::optional<BundleIdentity> held = BundleIdentity::Of(stored->annotations);
    const bool is_in_order = std::ranges::all_of(
        std::array{"spec.provisionerClassName", "spec.template.spec.provisionerClassName",
                   "spec.template.spec.source.type", "spec.template.spec.source.image.ref"},
        [&](const char* path) { return json::At(fields, path) == json::At(body, path); });
    if (stored->deleted || (is_in_order && held && held->Key() == target.Key())) return *stored;
  }
  json::Object& metadata = json::Edit(body, "metadata");
  metadata["name"] = object.name;
  metadata["resourceVersion"] = stored ? stored->resource_version : kube::kOnlyIfAbsent;
  metadata["annotations"] = json::ToObject(target.Annotations());
  metadata["ownerReferences"].emplace_array().push_back(
      controller::ControllerReference(kOperatorKind, object));
  return pass.Write(bundle_deployments_, kube::Apply({rollout::kBundleDeploymentKind, "", object.name},
                                                     json::Serialize(body), "operator-controller"));
}

absl::Status OperatorController::Report(kube::Object& object, Findings findings, controller::Pass& pass) {
  // Whatever became of resolution, an install that is still running stays on record.
  const kube::ObjectPtr child = ChildOf(object);
  if (!findings.installed && child) findings.installed = InstallVerdict(*child);
  if (!findings.installed) {
    const bool is_invalid = findings.resolved.reason == "InvalidSpec";
    findings.installed =
        NotInstalled(Truth::kUnknown, fmt::format("installation has not been attempted as {}",
                                                  is_invalid ? "spec is invalid" : "resolution failed"));
  }
  const absl::Time now = absl::Now();
  conditions::Conditions all =
      conditions::FromJson(json::Items(controller::FieldsOf(object, "status.conditions")));
  for (conditions::Condition condition : {findings.resolved, *findings.installed}) {
    condition.observed_generation = object.generation;
    conditions::Set(all, std::move(condition), now);
  }
  SetNeeded(all, findings.is_needed, object.generation, now);
  json::Object status = {{"conditions", conditions::ToJson(all)}};
  if (!findings.image.empty()) status["resolvedBundleResource"] = findings.image;
  if (child && findings.installed->status == Truth::kTrue) {
    status["installedBundleResource"] =
        json::Text(controller::FieldsOf(*child, "spec.template.spec.source.image.ref"));
  }
  return pass.SetStatus(operators_, object, status);
}

}  // namespace chandler::controllers
