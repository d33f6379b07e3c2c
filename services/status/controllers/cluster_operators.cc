#include "services/status/controllers/cluster_operators.h"

#include <algorithm>
#include <set>

#include <absl/time/clock.h>

#include "libs/common/metrics/metrics.h"
#include "services/status/aggregate/reasons.h"

namespace chandler::status {
namespace {

std::vector<aggregate::RelatedObject> ChandlersOwnObjects(const std::string& system_namespace) {
  std::vector<aggregate::RelatedObject> objects = {{.resource = "namespaces", .name = system_namespace}};
  for (const char* resource :
       {"clustercatalogs", "clusterextensions", "clusterobjectdeployments", "clusterobjectsets"}) {
    objects.push_back({.group = "olm.operatorframework.io", .resource = resource});
  }
  return objects;
}

// Reporters choose reasons, and anyone who writes the object may add types, so neither becomes a label.
void ReadConditionSeries(const ClusterOperator& source, metrics::Readings& readings) {
  const std::optional<aggregate::Stored> stored = source.Peek();
  if (!stored) return;
  std::set<std::string_view> owners = {"", aggregate::kInstalledOperators};
  for (const aggregate::ReporterSettings& reporter : source.settings().reporters)
    owners.insert(reporter.name);
  for (const std::string_view owner : owners) {
    for (const std::string_view type : aggregate::kTypes) {
      const conditions::Condition* condition = stored->Find(owner, type);
      if (condition == nullptr && !owner.empty()) continue;
      const conditions::Truth status = condition == nullptr ? conditions::Truth::kUnknown : condition->status;
      readings.Add("chandler_cluster_operator_condition",
                   "A condition of a ClusterOperator, or of one of its reporters.",
                   {{"name", source.settings().name},
                    {"condition", fmt::format("{}{}", owner, type)},
                    {"status", std::string(conditions::ToText(status))}},
                   1);
    }
  }
}

}  // namespace

ClusterOperators::ClusterOperators(const std::vector<aggregate::Settings>& settings,
                                   const std::string& system_namespace, const mirror::Channel& watcher,
                                   kube::Client& client, controller::Leader& leader,
                                   controller::Events& events)
    : leader_(leader),
      mirror_(watcher, {.gvk = aggregate::kClusterOperatorKind},
              {.fields = {"status.conditions", "status.versions", "status.relatedObjects"}}),
      controller_({.name = "cluster-operator", .leader = &leader}, client,
                  [this](const std::string& name, controller::Pass&) { return Reconcile(name); }) {
  for (aggregate::Settings one : settings) {
    const bool is_own = one.name == aggregate::kDefaultClusterOperator;
    if (is_own && one.related_objects.empty()) one.related_objects = ChandlersOwnObjects(system_namespace);
    ClusterOperator& added = operators_.try_emplace(one.name, one, mirror_, client, events).first->second;
    if (is_own) installed_.emplace(added, watcher, client, leader);
  }

  // Not Controller::Watch, which would pause the controller while the watcher is away.
  const auto on_change = [this](const mirror::Delta& delta) {
    const auto found = operators_.find(delta.Latest().name);
    if (found == operators_.end()) return;
    found->second.changes().Notify();
    controller_.Enqueue(found->first);
  };
  const auto on_state = [this] {
    if (mirror_.state() != mirror::State::kUnsynced) ever_synced_ = true;
    EnqueueAll();
  };
  subscriptions_.push_back(mirror_.OnChange(on_change));
  subscriptions_.push_back(mirror_.OnState(on_state));
  on_state();

  subscriptions_.push_back(leader_.Subscribe([this] {
    using Clock = std::chrono::system_clock;
    leading_since_ = leader_.leading() ? Clock::now() : Clock::time_point::max();
    EnqueueAll();
  }));
  subscriptions_.push_back(metrics::OnScrape([this](metrics::Readings& readings) {
    for (const auto& [name, one] : operators_) ReadConditionSeries(one, readings);
  }));
}

void ClusterOperators::Start() {
  controller_.Start();
  if (installed_) installed_->Start();
}

absl::Status ClusterOperators::readiness() const {
  if (ever_synced_) return absl::OkStatus();
  return absl::UnavailableError("waiting for the watcher's first snapshot");
}

absl::StatusOr<ClusterOperator*> ClusterOperators::Find(std::string_view name) {
  const auto found = operators_.find(name);
  if (found != operators_.end()) return &found->second;
  return absl::NotFoundError(
      fmt::format("ClusterOperator {} is not configured", Quote(CutAtCharacter(name, 253))));
}

absl::Status ClusterOperators::Report(ClusterOperator& target, const std::string& reporter,
                                      const reporter::Health& health, aggregate::Hearing::Contact contact) {
  const aggregate::Settings& settings = target.settings();
  if (std::ranges::count(settings.reporters, reporter, &aggregate::ReporterSettings::name) == 0) {
    return absl::NotFoundError(
        fmt::format("ClusterOperator {} has no reporter {}", Quote(settings.name), Quote(reporter)));
  }
  if (!leader_.leading()) return absl::UnavailableError("this replica does not hold the Lease");
  RETURN_IF_ERROR(target.Store(reporter, health, std::move(contact)));

  // Aggregating here lets the caller read its effect at once. A failure is the controller's to retry.
  const absl::StatusOr<controller::Outcome> outcome = Reconcile(settings.name);
  const absl::Time again_at = outcome.ok() ? outcome->again_at : absl::Now();
  if (again_at != absl::InfiniteFuture()) controller_.EnqueueAt(settings.name, again_at);
  return absl::OkStatus();
}

absl::StatusOr<controller::Outcome> ClusterOperators::Reconcile(const std::string& name) {
  const absl::StatusOr<absl::Time> recheck =
      operators_.find(name)->second.Aggregate(absl::FromChrono(leading_since_.load()));
  if (absl::IsNotFound(recheck.status())) return controller::Outcome::Done();  // Its creation is an event.
  RETURN_IF_ERROR(recheck);
  return controller::Outcome::At(*recheck);
}

void ClusterOperators::EnqueueAll() {
  for (const auto& [name, unused] : operators_) controller_.Enqueue(name);
}

}  // namespace chandler::status
