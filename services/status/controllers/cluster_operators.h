#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "libs/common/controller/controller.h"
#include "services/status/controllers/cluster_operator.h"
#include "services/status/controllers/installed_operators.h"

namespace chandler::status {

// The configured ClusterOperators, and the controller that aggregates each one whenever it changes or one
// of its time limits runs out. Thread-safe.
class ClusterOperators {
 public:
  ClusterOperators(const std::vector<aggregate::Settings>& settings, const std::string& system_namespace,
                   const mirror::Channel& watcher, kube::Client& client, controller::Leader& leader,
                   controller::Events& events);

  void Start();

  // OK from the watcher's first snapshot on: a later break must not take this service away from reporters.
  absl::Status readiness() const;

  // NotFound for a name that is not configured.
  absl::StatusOr<ClusterOperator*> Find(std::string_view name);

  // Returns once the report is stored. NotFound for a reporter that is not configured, and Unavailable on
  // a replica that does not lead.
  absl::Status Report(ClusterOperator& target, const std::string& reporter, const reporter::Health& health,
                      aggregate::Hearing::Contact contact);

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& name);
  void EnqueueAll();

  controller::Leader& leader_;
  mirror::Mirror mirror_;
  std::map<std::string, ClusterOperator, std::less<>> operators_;  // The keys never change.
  std::atomic<bool> ever_synced_ = false;
  std::atomic<std::chrono::system_clock::time_point> leading_since_ =
      std::chrono::system_clock::time_point::max();
  std::optional<InstalledOperators> installed_;  // Feeds Chandler's own ClusterOperator.
  controller::Controller controller_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace chandler::status
