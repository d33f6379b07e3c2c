#include "services/resolver/controllers/extension.h"

#include "libs/common/controller/pass.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/controllers/rollback.h"

namespace chandler::controllers {

Extension::Extension(const kube::Object& stored, const rollout::Mirrors& mirrors)
    : object(stored),
      fields(controller::FieldsOf(stored)),
      stored_conditions(conditions::FromJson(json::Items(fields, "status.conditions"))),
      held(HeldBundle(mirrors.deployments.Find(stored.name).get())) {
  const std::vector<rollout::Revision> revisions = rollout::ToRevisions(mirrors.sets.Indexed(OwnerKey()));
  const json::Value& named = json::At(fields, "status.install.bundle");
  if (const rollout::Revision* revision = InstalledRevision(revisions)) {
    installed = BundleIdentity::Of(revision->object.annotations);
    installed_revision = revision->object.name;
  } else if (held && held->name == json::Text(named, "name")) {
    installed = held;
  } else if (!named.is_null()) {
    installed = {std::string(package()), std::string(json::Text(named, "name")),
                 std::string(json::Text(named, "version"))};
    if (json::At(named, "release").is_string()) installed->release = json::Text(named, "release");
  }
  // An earlier extension of this name may have left another package behind.
  if (installed && installed->package != package()) installed.reset();
  if (held && held->package != package()) held.reset();

  rollback_version = Lookup(object.annotations, kRollbackAnnotation);
  if (rollback_version.empty()) return;
  const absl::StatusOr<const rollout::Revision*> found = FindRetained(revisions, package(), rollback_version);
  if (found.ok()) {
    retained = **found;
  } else if (!held || held->version != rollback_version) {
    rollback_refusal = Message(found.status());
  }
}

bool Extension::NeedsApproval() const {
  const std::string_view mode = Lookup(object.annotations, kApprovalAnnotation);
  return installed && !mode.empty() && mode != kAutomaticApproval;
}

std::optional<BundleIdentity> Extension::Target(const solve::Plan& plan) const {
  if (retained && plan.obstacle.empty()) return BundleIdentity::Of(retained->object.annotations);
  if (plan.target == nullptr) return std::nullopt;
  // Approval would mean little if a catalog could give an approved name another image.
  if (NeedsApproval()) {
    for (const std::optional<BundleIdentity>& known : {held, installed}) {
      if (known && known->name == plan.target->name && !known->image.empty() &&
          known->image != plan.target->image)
        return known;
    }
  }
  return BundleIdentity::Of(*plan.target);
}

std::optional<Obstacle> Extension::RollbackRefusal(const solve::Plan& plan) const {
  const std::string& cause = retained ? plan.obstacle : rollback_refusal;
  if (cause.empty()) return std::nullopt;
  return RollbackObstacle(rollback_version, absl::FailedPreconditionError(cause));
}

std::string Extension::OwnerKey() const { return rollout::Owner{kExtensionKind.kind, object.name}.Key(); }

Subject Extension::AsSubject(const mirror::Mirror& extensions, const solve::Plan* plan) {
  const std::string ns(json::Text(fields, "spec.namespace"));
  return {.mirror = extensions,
          .object = object,
          .deployment_name = object.name,
          .package = std::string(package()),
          .install_namespace = ns,
          .config = json::At(fields, "spec.config.inline"),
          .account = {ns, std::string(json::Text(fields, "spec.serviceAccount.name"))},
          .checks_crds = json::Text(fields, "spec.install.preflight.crdUpgradeSafety.enforcement") != "None",
          .deadline_minutes = json::Integer(fields, "spec.progressDeadlineMinutes"),
          .rolls_back = !rollback_version.empty(),
          .retained = retained && plan != nullptr && plan->obstacle.empty() ? &*retained : nullptr};
}

Participant Extension::AsParticipant() const {
  const json::Value& source = json::At(fields, "spec.source.catalog");
  const bool is_self_certified = json::Text(source, "upgradeConstraintPolicy") == "SelfCertified";
  return {.object = object,
          .kind = kExtensionKind.kind,
          .request = {.package = std::string(package()),
                      .range = std::string(json::Text(source, "version")),
                      .channels = json::Texts(source, "channels"),
                      .selector = selector::Selector::FromJson(json::At(source, "selector")),
                      .policy = is_self_certified ? select::Policy::kSelfCertified
                                                  : select::Policy::kCatalogProvided},
          .installed = installed,
          .held = held,
          .adds_dependencies = Lookup(object.annotations, kDependenciesAnnotation) == "Install",
          .approved = NeedsApproval()
                          ? std::optional<std::string>(Lookup(object.annotations, kApprovedVersionAnnotation))
                          : std::nullopt,
          .rolls_back = !rollback_version.empty(),
          .retained = retained ? BundleIdentity::Of(retained->object.annotations) : std::nullopt};
}

json::Value Extension::Addition(const std::string& added_package, const std::string& channel) const {
  json::Value added;
  json::Edit(added, "metadata.annotations")[kDependenciesAnnotation] = "Install";
  if (const std::string_view mode = Lookup(object.annotations, kApprovalAnnotation); !mode.empty())
    json::Edit(added, "metadata.annotations")[kApprovalAnnotation] = mode;
  json::Edit(added, "spec.source")["sourceType"] = "Catalog";
  json::Edit(added, "spec.source.catalog")["packageName"] = added_package;
  if (!channel.empty()) json::Edit(added, "spec.source.catalog")["channels"] = json::ToArray({channel});
  for (const auto& [parent, field] :
       {std::pair{"spec", "namespace"}, {"spec", "serviceAccount"}, {"spec.source.catalog", "selector"}}) {
    if (const json::Value& inherited = json::At(json::At(fields, parent), field); !inherited.is_null())
      json::Edit(added, parent)[field] = inherited;
  }
  return added;
}

}  // namespace chandler::controllers
