#include "services/resolver/controllers/extension_controller.h"

#include "services/resolver/controllers/additions.h"
#include "services/resolver/controllers/available_upgrade.h"
#include "services/resolver/controllers/extension_events.h"
#include "services/resolver/controllers/extension_metrics.h"
#include "services/resolver/controllers/extension_status.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/controllers/removal.h"
#include "services/resolver/controllers/takeover.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/select/deprecation.h"

namespace chandler::controllers {
namespace {

constexpr int kExtensionWorkers = 8;

// No extension can have this name.
constexpr char kCollectBundlesKey[] = "/collect-bundles";
constexpr absl::Duration kCollectBundlesPeriod = absl::Minutes(10);

std::string PackageOfExtension(const kube::Object& extension) {
  return std::string(json::Text(controller::FieldsOf(extension, "spec.source.catalog.packageName")));
}

}  // namespace

ExtensionController::ExtensionController(const Services& services)
    : services_(services),
      extensions_(services.mirrors.watcher, {kExtensionKind}, {.fields = {"spec", "status"}},
                  PackageOfExtension),
      controller_({.name = "controller-operator-cluster-extension-controller",
                   .workers = kExtensionWorkers,
                   .leader = &services.leader},
                  services.client, std::bind_front(&ExtensionController::Reconcile, this)),
      subscriptions_{
          services.FollowCatalogs(extensions_, controller_),
          services.planner.Join(kExtensionKind.kind, std::bind_front(&ExtensionController::TakeCensus, this),
                                std::bind_front(&controller::Controller::Enqueue, &controller_)),
          services.deployer.Serve(kExtensionKind, controller_), PublishExtensionMetrics(extensions_)} {
  controller_.Watch(extensions_, controller::ByName);
  controller_.EnqueueAt(kCollectBundlesKey, absl::Now() + kCollectBundlesPeriod);
}

bool ExtensionController::TakeCensus(const std::function<void(const Participant&)>& visit) const {
  if (controller_.hindrance()) return false;
  for (const kube::ObjectPtr& stored : extensions_.All())
    visit(Extension(*stored, services_.mirrors).AsParticipant());
  return true;
}

absl::StatusOr<controller::Outcome> ExtensionController::Reconcile(const std::string& name,
                                                                   controller::Pass& pass) {
  if (name == kCollectBundlesKey) {
    services_.deployer.CollectBundles();
    return controller::Outcome::At(absl::Now() + kCollectBundlesPeriod);
  }
  const kube::ObjectPtr stored = extensions_.Find(name);
  if (!stored || stored->deleted) services_.deployer.Forget(kExtensionKind, name);
  if (!stored) {
    services_.planner.Forget(rollout::Owner{kExtensionKind.kind, name}.Key());
    return controller::Outcome::Done();
  }
  Extension extension(*stored, services_.mirrors);
  if (NeedsTakeover(extension, services_.mirrors))
    return TakeOver(services_, extension, extension.AsSubject(extensions_), pass);
  if (stored->deleted) {
    RETURN_IF_ERROR(Remove(extension, pass));
    return controller::Outcome::Done();
  }
  const std::shared_ptr<const select::CatalogList> catalogs = services_.publisher.holder().Get();
  return catalogs ? Converge(extension, *catalogs, pass) : controller::Outcome::Done();
}

absl::StatusOr<controller::Outcome> ExtensionController::Converge(Extension& extension,
                                                                  const select::CatalogList& catalogs,
                                                                  controller::Pass& pass) {
  ASSIGN_OR_RETURN(
      const bool has_learnt,
      RecordCatalogFacts(services_, extension, extension.AsSubject(extensions_), catalogs, pass));
  if (has_learnt) return controller::Outcome::Done();
  ASSIGN_OR_RETURN(const Planner::Verdict verdict,
                   services_.planner.Decide(extension.AsParticipant(), catalogs));
  const solve::Plan& plan = verdict.plan;
  const bool rolls_back = !extension.rollback_version.empty();
  if (const auto wait =
          services_.AwaitCatalog(plan.decision, catalogs, extension.object, extension.stored_conditions);
      wait && !rolls_back)
    return *wait;

  const absl::Status added =
      AddDependencies(extensions_, extension.object, plan.additions,
                      std::bind_front(&Extension::Addition, &extension), services_.events, pass);
  ASSIGN_OR_RETURN(Deployer::Result result, services_.deployer.Deploy(extension.AsSubject(extensions_, &plan),
                                                                      extension.Target(plan), pass));
  const absl::Time now = absl::Now();
  const bool is_told = !extension.installed || extension.installed->name ==
                                                   json::Text(extension.fields, "status.install.bundle.name");
  if (now < result.quiet_until && is_told) return controller::Outcome::At(result.quiet_until);
  if (!added.ok()) {
    result.obstacle = Obstacle{Obstacle::kRetrying, std::string(added.message()), true};
  } else if (std::optional<Obstacle> refusal = extension.RollbackRefusal(plan)) {
    result.obstacle = std::move(refusal);
  } else if (!verdict.obstacle.empty()) {
    result.obstacle = Obstacle{plan.waits ? Obstacle::kPending : Obstacle::kRetrying, verdict.obstacle,
                               result.obstacle && result.obstacle->needs_retry};
  } else if (!result.obstacle && !result.deployment) {
    result.obstacle = Obstacle{Obstacle::kRetrying, "catalog content unavailable and no revision installed"};
  }

  const ExtensionFacts facts = {
      .deprecations = select::DeprecationConditions(plan.decision.package, verdict.request.channels,
                                                    extension.installed ? extension.installed->name : ""),
      .obstacle = result.obstacle,
      .deployment = result.deployment ? &*result.deployment : nullptr,
      .held_back = plan.held_back,
      .is_needed = verdict.is_needed,
      .upgrade = AvailableUpgrade(extension, verdict, catalogs)};
  const json::Value status = ExtensionStatus(extension, facts, now);
  if (status == json::At(extension.fields, "status")) return result.Outcome();
  // The deployment may have been read after the revisions, and its status must not be ahead of them.
  if (Extension(extension.object, services_.mirrors).installed_revision != extension.installed_revision)
    return controller::Outcome::At(now);
  RETURN_IF_ERROR(Report(extension, status, pass));
  return result.Outcome();
}

absl::Status ExtensionController::Remove(Extension& extension, controller::Pass& pass) {
  const Removal removal = {extensions_,
                           extension.object,
                           {rollout::kDeploymentKind, "", extension.object.name},
                           extension.OwnerKey(),
                           extension.AsSubject(extensions_).account,
                           services_.planner.Leave(extension.AsParticipant())};
  ASSIGN_OR_RETURN(const std::string waiting, Uninstall(removal, services_.mirrors, services_.events, pass));
  return waiting.empty() ? absl::OkStatus()
                         : Report(extension, UninstallingStatus(extension, waiting, absl::Now()), pass);
}

absl::Status ExtensionController::Report(Extension& extension, const json::Value& status,
                                         controller::Pass& pass) {
  const json::Value& before = json::At(extension.fields, "status");
  if (status == before) return absl::OkStatus();
  RETURN_IF_ERROR(pass.SetStatus(extensions_, extension.object, status));
  for (controller::Event& event : EventsBetween(before, status)) {
    event.subject = extensions_.RefOf(extension.object);
    event.subject_uid = extension.object.uid;
    services_.events.Record(std::move(event));
  }
  return absl::OkStatus();
}

}  // namespace chandler::controllers
