#pragma once

#include <optional>
#include <vector>

#include "libs/common/controller/controller.h"
#include "services/status/controllers/cluster_operator.h"

namespace chandler::status {

// Checks the installed operators against the cluster's next version, and stores the finding on `target`.
// Without the ClusterVersion kind it watches nothing else. While a mirror is stale the last finding stands.
class InstalledOperators {
 public:
  InstalledOperators(ClusterOperator& target, const mirror::Channel& watcher, kube::Client& client,
                     controller::Leader& leader);
  ~InstalledOperators();

  void Start() { controller_->Start(); }

 private:
  absl::StatusOr<controller::Outcome> Reconcile();
  void Follow(mirror::Mirror& mirror);
  void Wake() ABSL_LOCKS_EXCLUDED(mutex_);
  conditions::Condition Check() const;

  ClusterOperator& target_;
  const mirror::Channel watcher_;
  absl::Mutex mutex_;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  mirror::Mirror versions_;
  std::unique_ptr<mirror::Mirror> csvs_;  // The worker makes these two when it first needs them.
  std::unique_ptr<mirror::Mirror> revisions_;
  std::vector<Subscription> subscriptions_;
  std::unique_ptr<controller::Controller> controller_;
};

}  // namespace chandler::status
