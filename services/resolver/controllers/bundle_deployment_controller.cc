#include "services/resolver/controllers/bundle_deployment_controller.h"

#include "services/resolver/controllers/bundle_deployment_status.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/controllers/removal.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

std::optional<Obstacle> Unsupported(const kube::Object& object, const json::Value& bundle) {
  const auto blocked = [](std::string message) { return Obstacle{Obstacle::kBlocked, std::move(message)}; };
  if (object.name.size() > kMaxBundleDeploymentName)
    return blocked(fmt::format("the name is longer than {} characters", kMaxBundleDeploymentName));
  if (const std::string_view type = json::Text(bundle, "source.type"); type != "image") {
    return blocked(fmt::format("source type {} is not supported; use image", Quote(type)));
  }
  if (!json::Text(bundle, "source.image.pullSecret").empty()) {
    return blocked("source.image.pullSecret is not supported; give the Secret to the resolver");
  }
  const std::string_view provisioner = json::Text(bundle, "provisionerClassName");
  if (provisioner == kPlainProvisioner || provisioner == kRegistryProvisioner) return std::nullopt;
  return blocked(fmt::format("provisioner {} is not supported; use {} or {}", Quote(provisioner),
                             kRegistryProvisioner, kPlainProvisioner));
}

// An Operator says in annotations which bundle the image is.
BundleIdentity TargetOf(const kube::Object& object, const json::Value& bundle) {
  const std::string image(json::Text(bundle, "source.image.ref"));
  const std::optional<BundleIdentity> named = BundleIdentity::Of(object.annotations);
  return named && named->image == image ? *named : BundleIdentity{.name = object.name, .image = image};
}

}  // namespace

std::string PlannerKeyOf(const rollout::Owner& owner) {
  return owner.kind == rollout::kBundleDeploymentKind.kind
             ? rollout::Owner{kOperatorKind.kind, owner.name}.Key()
             : owner.Key();
}

BundleDeploymentController::BundleDeploymentController(const Services& services,
                                                       mirror::Mirror& bundle_deployments)
    : services_(services),
      bundle_deployments_(bundle_deployments),
      rukpak_(services.mirrors.watcher, {{"apps", "v1", "Deployment"}, "rukpak-system"},
              {.fields = {"spec.replicas"}}),
      controller_({.name = "bundle-deployment", .workers = 2, .leader = &services.leader}, services.client,
                  std::bind_front(&BundleDeploymentController::Reconcile, this)),
      subscription_(services.deployer.Serve(rollout::kBundleDeploymentKind, controller_)) {
  controller_.Watch(bundle_deployments, controller::ByName);
  controller_.Watch(rukpak_, [this](const mirror::Delta&) {
    std::vector<std::string> names;
    for (const kube::ObjectPtr& object : bundle_deployments_.All()) names.push_back(object->name);
    return names;
  });
}

bool BundleDeploymentController::IsRukpakRunning() const {
  return std::ranges::any_of(rukpak_.All(), [](const kube::ObjectPtr& deployment) {
    return json::Integer(controller::FieldsOf(*deployment, "spec.replicas")) > 0;
  });
}

absl::StatusOr<controller::Outcome> BundleDeploymentController::Reconcile(const std::string& name,
                                                                          controller::Pass& pass) {
  const kube::ObjectPtr stored = bundle_deployments_.Find(name);
  if (!stored || stored->deleted) services_.deployer.Forget(rollout::kBundleDeploymentKind, name);
  if (!stored) return controller::Outcome::Done();
  kube::Object object = *stored;
  const json::Value fields = controller::FieldsOf(object);
  const json::Value& bundle = json::At(fields, "spec.template.spec");
  const BundleIdentity target = TargetOf(object, bundle);
  const Subject subject = {.mirror = bundle_deployments_,
                           .object = object,
                           .deployment_name = "bundledeployment." + name,
                           .package = target.package,
                           .is_plain = json::Text(bundle, "provisionerClassName") == kPlainProvisioner};
  Deployer::Result result;
  if (object.deleted) {
    const std::string hold = services_.planner.TeardownHold(PlannerKeyOf(subject.owner()));
    const Removal removal = {
        bundle_deployments_,   object, {rollout::kDeploymentKind, "", subject.deployment_name},
        subject.owner().Key(), {},     hold};
    ASSIGN_OR_RETURN(const std::string waiting,
                     Uninstall(removal, services_.mirrors, services_.events, pass));
    if (waiting.empty()) return controller::Outcome::Done();
    result.obstacle = Obstacle{Obstacle::kRetrying, "uninstalling: " + waiting, true};
  } else if (IsRukpakRunning() || json::Text(fields, "spec.provisionerClassName") != kPlainProvisioner) {
    return controller::Outcome::Done();  // It is another provisioner's.
  } else if (result.obstacle = Unsupported(object, bundle); !result.obstacle) {
    ASSIGN_OR_RETURN(result, services_.deployer.Deploy(subject, target, pass));
  }
  const absl::Time now = absl::Now();
  if (now < result.quiet_until) return controller::Outcome::At(result.quiet_until);
  RETURN_IF_ERROR(
      pass.SetStatus(bundle_deployments_, object,
                     BundleDeploymentStatus(object, fields, result.obstacle,
                                            result.deployment ? &*result.deployment : nullptr, now)));
  return result.Outcome();
}

}  // namespace chandler::controllers
