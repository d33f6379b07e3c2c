#include "services/resolver/controllers/extension_controller.h"

#include "services/resolver/controllers/extension_events.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/select/deprecation.h"
#include "services/resolver/select/resolve.h"

namespace chandler::controllers {
namespace {

constexpr int kExtensionWorkers = 8;

// No extension can have this name.
constexpr char kCollectBundlesKey[] = "/collect-bundles";
constexpr absl::Duration kCollectBundlesPeriod = absl::Minutes(10);

std::string PackageOf(const kube::Object& extension) {
  return std::string(json::Text(controller::FieldsOf(extension), "spec.source.catalog.packageName"));
}

std::string OwningExtension(const kube::Object& object) {
  const bool is_ours = Lookup(object.labels, rollout::kOwnerKindLabel) == kExtensionKind.kind;
  return is_ours ? std::string(Lookup(object.labels, rollout::kOwnerNameLabel)) : "";
}

// A deployment of the extension's name is its own if it was made for it, or for an earlier extension of
// that name and package that was deleted with the orphan policy.
std::optional<Obstacle> DeploymentObstacle(const Extension& extension, const kube::Object& deployment,
                                           const std::optional<BundleIdentity>& held) {
  const bool is_orphan = deployment.Controller() == nullptr && held && held->package == extension.package();
  if (!deployment.deleted && (deployment.IsOwnedBy(extension.object.uid) || is_orphan)) return std::nullopt;
  return Obstacle{
      Obstacle::kRetrying,
      fmt::format("ClusterObjectDeployment {} {}", Quote(deployment.name),
                  deployment.deleted ? "is being deleted"
                                     : "belongs to something else; give the extension another name")};
}

std::optional<Obstacle> DecisionObstacle(const select::Request& request, const select::Decision& decision) {
  if (decision.FallsBack()) return std::nullopt;
  if (decision.failure) return Obstacle{Obstacle::kRetrying, select::Explain(request, *decision.failure)};
  const catalog::Bundle& winner = *decision.winner();
  if (winner.DependencyType().empty()) return std::nullopt;
  return Obstacle{Obstacle::kRetrying,
                  fmt::format("validating bundle {0}: bundle {0} has a dependency declared via property {1} "
                              "which is currently not supported",
                              Quote(winner.name), Quote(winner.DependencyType()))};
}

bool WaitsForLoadingCatalog(const select::Decision& decision, const select::CatalogList& catalogs) {
  if (!decision.failure || decision.failure->reason != select::Failure::Reason::kCatalogUnreadable)
    return false;
  const select::Catalog* catalog = FindCatalog(&catalogs, decision.failure->subject);
  return catalog != nullptr && catalog->problem == kStillLoading;
}

}  // namespace

ExtensionController::ExtensionController(rollout::Mirrors& mirrors, CatalogPublisher& publisher,
                                         Images& images, bundle::CertificateProvider provider,
                                         kube::Client& client, controller::Leader& leader,
                                         controller::Events& events)
    : extensions_(mirrors.watcher, {kExtensionKind}, {.fields = {"spec", "status"}}, PackageOf),
      mirrors_(mirrors),
      catalogs_(publisher.holder()),
      events_(events),
      deployer_(extensions_, mirrors, images, provider, events,
                [this](const std::string& name) { controller_.Enqueue(name); }),
      controller_({.name = "controller-operator-cluster-extension-controller",
                   .workers = kExtensionWorkers,
                   .leader = &leader},
                  client, std::bind_front(&ExtensionController::Reconcile, this)),
      subscription_(publisher.OnChange([this](const CatalogPublisher::Change& packages) {
        const auto wake = [this](const std::vector<kube::ObjectPtr>& extensions) {
          for (const kube::ObjectPtr& extension : extensions) controller_.Enqueue(extension->name);
        };
        if (!packages) return wake(extensions_.All());
        for (const std::string& package : *packages) wake(extensions_.Indexed(package));
      })) {
  // The deployment rolls up what happens to its sets, so only their loss, or a Secret's, is news.
  const auto on_loss = [owners = controller::ByIndex(OwningExtension)](const mirror::Delta& delta) {
    return !delta.after || delta.after->deleted ? owners(delta) : std::vector<std::string>();
  };
  controller_.Watch(extensions_, controller::ByName);
  controller_.Watch(mirrors.deployments, controller::ByName);
  controller_.Watch(mirrors.sets, on_loss);
  controller_.Watch(mirrors.secrets, on_loss);
  controller_.EnqueueAt(kCollectBundlesKey, absl::Now() + kCollectBundlesPeriod);
}

absl::StatusOr<controller::Outcome> ExtensionController::Reconcile(const std::string& name,
                                                                   controller::Pass& pass) {
  if (name == kCollectBundlesKey) {
    deployer_.CollectBundles();
    return controller::Outcome::At(absl::Now() + kCollectBundlesPeriod);
  }
  const kube::ObjectPtr stored = extensions_.Find(name);
  if (!stored || stored->deleted) deployer_.Forget(name);
  if (!stored) return controller::Outcome::Done();
  Extension extension(*stored);
  if (stored->deleted) {
    RETURN_IF_ERROR(Uninstall(extension, pass));
    return controller::Outcome::Done();
  }
  const std::shared_ptr<const select::CatalogList> catalogs = catalogs_.Get();
  return catalogs ? Converge(extension, *catalogs, pass) : controller::Outcome::Done();
}

absl::StatusOr<controller::Outcome> ExtensionController::Converge(Extension& extension,
                                                                  const select::CatalogList& catalogs,
                                                                  controller::Pass& pass) {
  // The deployment is read first, so that the revisions are at least as new as its status.
  std::optional<kube::Object> deployment;
  std::optional<BundleIdentity> held;
  if (const kube::ObjectPtr stored = mirrors_.deployments.Find(extension.object.name)) {
    deployment = *stored;
    held = BundleIdentity::Of(
        json::TextMembers(controller::FieldsOf(*stored), "spec.template.metadata.annotations"));
  }
  const std::vector<rollout::Revision> revisions =
      rollout::ToRevisions(mirrors_.sets.Indexed(extension.owner().Key()));
  ExtensionFacts facts = {.installed = InstalledBundle(extension, revisions)};
  if (const rollout::Revision* revision = InstalledRevision(revisions))
    facts.installed_revision = revision->object.name;

  const select::Request request = extension.Request(facts.installed);
  const select::Decision decision = select::Resolve(request, catalogs);
  const absl::Time now = absl::Now();
  if (WaitsForLoadingCatalog(decision, catalogs)) {
    // After a restart, what the status says of this spec stands until the catalogs have loaded.
    if (extension.IsObserved()) return controller::Outcome::Done();
    const absl::Time quiet_until = std::max(started_, extension.object.created) + kQuietPull;
    if (now < quiet_until) return controller::Outcome::At(quiet_until);
  }
  facts.deprecations = select::DeprecationConditions(decision.package, request.channels,
                                                     facts.installed ? facts.installed->name : "");

  if (deployment) facts.obstacle = DeploymentObstacle(extension, *deployment, held);
  Deployer::Result deployed;
  absl::Status failure;
  if (!facts.obstacle) {
    facts.obstacle = DecisionObstacle(request, decision);
    // Without a new choice, what the deployment holds is kept in order.
    const std::optional<BundleIdentity> target =
        facts.obstacle || decision.failure ? held : BundleIdentity::Of(*decision.winner());
    if (!target) deployer_.Forget(extension.object.name);
    if (!target && !facts.obstacle)
      facts.obstacle = Obstacle{Obstacle::kRetrying, "catalog content unavailable and no revision installed"};
    const absl::StatusOr<Deployer::Result> result =
        target ? deployer_.Deploy(extension, deployment, *target, pass) : Deployer::Result();
    if (absl::IsAborted(result.status()) || absl::IsAlreadyExists(result.status())) return result.status();
    failure = result.status();
    deployed = result.value_or(
        Deployer::Result{.obstacle = Obstacle{Obstacle::kRetrying, std::string(failure.message())}});
    if (!facts.obstacle) facts.obstacle = deployed.obstacle;
    if (deployment) facts.deployment = &*deployment;
  }
  if (facts.obstacle && facts.obstacle->kind == Obstacle::kPulling &&
      now < deployed.pulling_since + kQuietPull) {
    return controller::Outcome::At(deployed.pulling_since + kQuietPull);
  }
  RETURN_IF_ERROR(Report(extension, ExtensionStatus(extension, facts, now), pass));
  RETURN_IF_ERROR(failure);
  if (!facts.obstacle) RETURN_IF_ERROR(deployer_.DeleteUnusedSecrets(extension, *deployment, pass.client()));
  if (deployed.needs_retry) return absl::UnavailableError(deployed.obstacle->message);
  return controller::Outcome::Done();
}

absl::Status ExtensionController::Uninstall(Extension& extension, controller::Pass& pass) {
  // During an orphan deletion, the garbage collector is about to take our reference off the deployment.
  if (!extension.object.HasFinalizer(kUninstallFinalizer) ||
      extension.object.HasFinalizer(rollout::kOrphanFinalizer)) {
    return absl::OkStatus();
  }
  const kube::Ref ref = {rollout::kDeploymentKind, "", extension.object.name};
  const absl::StatusOr<kube::Object> deployment = pass.client().Read(kube::GetMetadata(ref));
  if (!kube::IsGone(deployment.status())) RETURN_IF_ERROR(deployment);
  if (!deployment.ok() || !deployment->IsOwnedBy(extension.object.uid)) {
    events_.Record({extensions_.RefOf(extension.object), extension.object.uid,
                    deployment.ok() ? "Orphaned" : "Uninstalled",
                    deployment.ok() ? "left every object in place" : "uninstalled"});
    return pass.SetFinalizer(extensions_, extension.object, kUninstallFinalizer, false);
  }
  // Clearing the account is how a user frees an uninstall whose account is gone.
  std::vector<rollout::Revision> revisions =
      rollout::ToRevisions(mirrors_.sets.Indexed(extension.owner().Key()));
  if (!revisions.empty() &&
      rollout::Account::Of(revisions.back().object.annotations).User() != extension.account().User()) {
    RETURN_IF_ERROR(pass.PatchMetadata(mirrors_.sets, revisions.back().object,
                                       {{"annotations", extension.account().AnnotationPatch()}}));
  }
  if (!deployment->deleted) {
    return pass.client().Send(kube::Delete(ref, deployment->uid, deployment->resource_version)).status();
  }
  for (const rollout::Revision& revision : revisions) {
    const conditions::Condition* progressing =
        conditions::Find(revision.stored_conditions, rollout::kProgressing);
    if (!revision.object.deleted || progressing == nullptr ||
        progressing->observed_generation != revision.object.generation)
      continue;
    return pass.SetStatus(extensions_, extension.object,
                          UninstallingStatus(extension, progressing->message, absl::Now()));
  }
  return absl::OkStatus();
}

absl::Status ExtensionController::Report(Extension& extension, const json::Value& status,
                                         controller::Pass& pass) {
  const json::Value& before = json::At(extension.fields, "status");
  if (status == before) return absl::OkStatus();
  RETURN_IF_ERROR(pass.SetStatus(extensions_, extension.object, status));
  for (controller::Event& event : EventsBetween(before, status)) {
    event.subject = extensions_.RefOf(extension.object);
    event.subject_uid = extension.object.uid;
    events_.Record(std::move(event));
  }
  return absl::OkStatus();
}

}  // namespace chandler::controllers
