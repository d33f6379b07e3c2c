#include "services/resolver/controllers/takeover.h"

#include "services/resolver/controllers/preparation.h"
#include "services/resolver/controllers/removal.h"
#include "services/resolver/controllers/takeover_objects.h"
#include "services/resolver/rollout/handover.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

constexpr char kOlmWatchFinalizer[] = "olm.operatorframework.io/cleanup-contentmanager-cache";

// The making of a revision is no event for its extension.
constexpr absl::Duration kRevisionPoll = absl::Milliseconds(50);

std::vector<rollout::Revision> OwnRevisions(const rollout::Mirrors& mirrors, const Subject& subject) {
  std::vector<kube::ObjectPtr> sets = mirrors.sets.Indexed(subject.owner().Key());
  std::erase_if(sets, [&](const kube::ObjectPtr& set) {
    return Lookup(set->labels, rollout::kOwnerUidLabel) != subject.object.uid;
  });
  return rollout::ToRevisions(sets);
}

// OLM v1 does not record the configuration that it rendered, so only its status can tell.
bool MayHaveUnappliedConfig(const Extension& extension, const Subject& subject) {
  const conditions::Condition* installed = conditions::Find(extension.stored_conditions, "Installed");
  const conditions::Condition* progressing =
      conditions::Find(extension.stored_conditions, rollout::kProgressing);
  return !subject.config.is_null() &&
         ((installed != nullptr && installed->observed_generation < subject.object.generation) ||
          (progressing != nullptr && progressing->reason == "InvalidConfiguration"));
}

class Takeover {
 public:
  Takeover(const Services& services, const Extension& extension, const Subject& subject,
           controller::Pass& pass)
      : services_(services),
        mirrors_(services.mirrors),
        extension_(extension),
        subject_(subject),
        pass_(pass) {}

  absl::StatusOr<controller::Outcome> Run() {
    const kube::Object& object = subject_.object;
    // The garbage collector is still taking the references off.
    if (object.HasFinalizer(rollout::kOrphanFinalizer)) return controller::Outcome::Done();
    const kube::ObjectPtr deployment = mirrors_.deployments.Find(subject_.deployment_name);
    const bool has_deployment = deployment && deployment->IsOwnedBy(object.uid) &&
                                Lookup(deployment->labels, rollout::kOwnerUidLabel) == object.uid;
    if (deployment && !has_deployment) {
      if (object.deleted) return Finish({});
      return absl::FailedPreconditionError(
          fmt::format("ClusterObjectDeployment {} is in the way", Quote(deployment->name)));
    }
    if (has_deployment && !deployment->deleted) {
      std::vector<rollout::Revision> revisions = OwnRevisions(mirrors_, subject_);
      if (revisions.empty()) return controller::Outcome::At(absl::Now() + kRevisionPoll);
      RETURN_IF_ERROR(MarkSucceeded(revisions.back()));
    }

    ASSIGN_OR_RETURN(
        const OlmRecords records,
        ReadOlmRecords(pass_.client(), object, mirrors_.system_namespace, services_.olm_namespace));
    if (!has_deployment) RETURN_IF_ERROR(CheckRecords(records));
    ASSIGN_OR_RETURN(InheritedObjects inherited, InheritObjects(pass_.client(), subject_, records));
    if (has_deployment || inherited.objects.empty()) return Finish(records);
    RETURN_IF_ERROR(WriteDeployment(records, std::move(inherited)));
    return controller::Outcome::Done();
  }

 private:
  absl::Status CheckRecords(const OlmRecords& records) const {
    if (records.bundle && records.bundle->package != subject_.package) {
      return absl::FailedPreconditionError(
          fmt::format("{} holds the package {}", records.source, Quote(records.bundle->package)));
    }
    const std::string_view named = json::Text(extension_.fields, "status.install.bundle.name");
    if (records.bundle || named.empty() || subject_.object.deleted) return absl::OkStatus();
    std::vector<std::string> lines = records.doubts;
    lines.insert(
        lines.begin(),
        fmt::format("{} is installed, but there is no release or revision of it; restore OLM's Secrets, or "
                    "delete the extension with --cascade=orphan and create it again",
                    Quote(named)));
    return absl::FailedPreconditionError(fmt::format("{}", fmt::join(lines, "\n")));
  }

  // What a failed first install left makes a revision without a bundle, which the next one replaces.
  absl::Status WriteDeployment(const OlmRecords& records, InheritedObjects inherited) {
    TextMap annotations = {{rollout::kPackageAnnotation, subject_.package}};
    if (records.bundle) {
      annotations = records.bundle->Annotations();
      if (!inherited.is_half_upgraded && !MayHaveUnappliedConfig(extension_, subject_))
        annotations[kRenderInputsAnnotation] = RenderInputs(subject_, *records.bundle);
    }
    if (!records.properties.empty()) annotations[rollout::kPropertiesAnnotation] = records.properties;
    annotations[rollout::kTakenOverAnnotation] = records.source;
    ASSIGN_OR_RETURN(rollout::Packed packed, rollout::Pack(std::move(inherited.objects),
                                                           {.owner = subject_.owner(),
                                                            .secret_namespace = mirrors_.system_namespace,
                                                            .revision_annotations = std::move(annotations)}));
    return services_.deployer.Install(subject_, std::nullopt, std::move(packed), pass_);
  }

  // It is installed whether or not it passes its probes, so that upgrade edges count from it.
  absl::Status MarkSucceeded(rollout::Revision& revision) {
    const TextMap& annotations = revision.object.annotations;
    if (revision.succeeded() || !annotations.contains(rollout::kTakenOverAnnotation) ||
        !BundleIdentity::Of(annotations))
      return absl::OkStatus();
    conditions::Set(revision.stored_conditions,
                    {rollout::kSucceeded, conditions::Truth::kTrue, "Succeeded",
                     "Revision was taken over from OLM v1.", revision.object.generation},
                    absl::Now());
    json::Value status = json::At(revision.fields, "status");
    json::Edit(status)["conditions"] = conditions::ToJson(revision.stored_conditions);
    return pass_.SetStatus(mirrors_.sets, revision.object, status);
  }

  absl::StatusOr<controller::Outcome> Finish(const OlmRecords& records) {
    for (kube::Object set : records.sets) {
      RETURN_IF_ERROR(pass_.SetFinalizer(mirrors_.sets, set, rollout::kTeardownFinalizer, false));
      const absl::Status deleted =
          pass_.client().Send(kube::Delete(mirrors_.sets.RefOf(set), set.uid)).status();
      if (!kube::IsGone(deleted)) RETURN_IF_ERROR(deleted);
    }
    kube::Object& object = subject_.object;
    std::vector<std::string> finalizers = object.finalizers;
    std::erase(finalizers, kOlmWatchFinalizer);
    // An object under deletion can gain no finalizer, so there OLM's other one stands in for ours.
    if (!object.deleted && !object.HasFinalizer(kUninstallFinalizer))
      finalizers.emplace_back(kUninstallFinalizer);
    if (std::ranges::count(finalizers, kUninstallFinalizer) > 0) std::erase(finalizers, kOlmCacheFinalizer);
    if (finalizers == object.finalizers) return controller::Outcome::Done();
    RETURN_IF_ERROR(
        pass_.PatchMetadata(subject_.mirror, object, {{"finalizers", json::ToArray(finalizers)}}));
    for (const std::string& doubt : records.doubts)
      services_.events.Record(subject_.Event("ReleasePassedOver", doubt, true));
    if (!records.source.empty())
      services_.events.Record(subject_.Event("TakenOver", "taken over from OLM v1's " + records.source));
    return controller::Outcome::Done();
  }

  const Services& services_;
  const rollout::Mirrors& mirrors_;
  const Extension& extension_;
  const Subject& subject_;
  controller::Pass& pass_;
};

// The catalog's bundle that `held` stands for, if any. OLM v1 may have left the release out of its identity.
std::optional<BundleIdentity> WithCatalogFacts(const BundleIdentity& held,
                                               const select::CatalogList& catalogs) {
  std::optional<BundleIdentity> namesake;
  for (const select::Catalog& catalog : catalogs.catalogs()) {
    const catalog::Package* package = catalog.snapshot ? catalog.snapshot->Find(held.package) : nullptr;
    if (package == nullptr) continue;
    const auto bundle = std::ranges::find(package->bundles, held.name, &catalog::Bundle::name);
    if (bundle == package->bundles.end() || !bundle->version) continue;
    BundleIdentity offered = BundleIdentity::Of(*bundle);
    if (offered.image == held.image) return offered;
    namesake = held;
    namesake->properties = std::move(offered.properties);
  }
  return namesake;
}

}  // namespace

bool NeedsTakeover(const Extension& extension, const rollout::Mirrors& mirrors) {
  const kube::Object& object = extension.object;
  if (object.HasFinalizer(kOlmWatchFinalizer)) return true;
  // Our finalizer comes before any install, so a bundle in the status without it is OLM's.
  const bool is_olms =
      object.HasFinalizer(kOlmCacheFinalizer) ||
      (!object.HasFinalizer(kUninstallFinalizer) && !json::At(extension.fields, "status.install").is_null() &&
       !mirrors.deployments.Find(object.name));
  return (is_olms && !object.deleted) ||
         std::ranges::any_of(mirrors.sets.Indexed(extension.OwnerKey()), [&](const kube::ObjectPtr& set) {
           return rollout::IsOlmRevision(*set) && set->IsOwnedBy(object.uid);
         });
}

absl::StatusOr<controller::Outcome> TakeOver(const Services& services, const Extension& extension,
                                             const Subject& subject, controller::Pass& pass) {
  absl::StatusOr<controller::Outcome> outcome = Takeover(services, extension, subject, pass).Run();
  if (outcome.ok() || absl::IsAborted(outcome.status()) || absl::IsAlreadyExists(outcome.status()))
    return outcome;
  const std::string message = fmt::format("cannot take over from OLM v1: {}", outcome.status());
  const auto condition = [&](const char* type, conditions::Truth truth, const char* reason) {
    return conditions::Condition{type, truth, reason, message, subject.object.generation};
  };
  conditions::Conditions all = extension.stored_conditions;
  conditions::Set(all, condition(rollout::kProgressing, conditions::Truth::kTrue, "Retrying"), absl::Now());
  if (conditions::Find(all, "Installed") == nullptr)
    conditions::Set(all, condition("Installed", conditions::Truth::kUnknown, "Failed"), absl::Now());
  json::Value status = json::At(extension.fields, "status");
  json::Edit(status)["conditions"] = conditions::ToJson(all);
  RETURN_IF_ERROR(pass.SetStatus(subject.mirror, subject.object, status));
  return absl::UnavailableError(message);
}

absl::StatusOr<bool> RecordCatalogFacts(const Services& services, const Extension& extension,
                                        const Subject& subject, const select::CatalogList& catalogs,
                                        controller::Pass& pass) {
  if (!extension.held || !extension.held->properties.empty()) return false;
  const kube::ObjectPtr deployment = services.mirrors.deployments.Find(subject.deployment_name);
  if (!deployment || deployment->deleted || !deployment->IsOwnedBy(subject.object.uid)) return false;
  rollout::Packed packed = {controller::FieldsOf(*deployment, "spec.template")};
  TextMap annotations = json::TextMembers(packed.deployment_template, "metadata.annotations");
  if (!annotations.contains(rollout::kTakenOverAnnotation)) return false;
  const std::optional<BundleIdentity> bundle = WithCatalogFacts(*extension.held, catalogs);
  if (!bundle) return false;

  if (Lookup(annotations, kRenderInputsAnnotation) == RenderInputs(subject, *extension.held))
    annotations[kRenderInputsAnnotation] = RenderInputs(subject, *bundle);
  for (const auto& [key, text] : bundle->Annotations()) annotations[key] = text;
  json::Edit(packed.deployment_template, "metadata.annotations") = json::ToObject(annotations);
  RETURN_IF_ERROR(services.deployer.Install(subject, *deployment, std::move(packed), pass));
  // The deployment would pass them on too late if an upgrade follows at once.
  for (const rollout::Revision& revision : OwnRevisions(services.mirrors, subject)) {
    const std::optional<BundleIdentity> recorded = BundleIdentity::Of(revision.object.annotations);
    if (!recorded || recorded->Key() != extension.held->Key()) continue;
    json::Value patch;
    json::Edit(patch, "metadata") = {{"uid", revision.object.uid},
                                     {"annotations", json::ToObject(bundle->Annotations())}};
    RETURN_IF_ERROR(
        pass.Write(services.mirrors.sets,
                   kube::MergePatch(services.mirrors.sets.RefOf(revision.object), json::Serialize(patch))));
  }
  return true;
}

}  // namespace chandler::controllers
