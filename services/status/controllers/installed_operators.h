#pragma once

#include <optional>
#include <vector>

#include "libs/common/controller/controller.h"
#include "services/status/controllers/blockers.h"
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
  // What the mirrors' listeners have heard since the worker's last turn.
  struct News {
    StringSet csvs;  // As "NAMESPACE/NAME".
    StringSet extensions;
    // A mirror has changed its state. It turns current before its listeners have heard of all its objects.
    bool is_partial = false;
  };

  absl::StatusOr<controller::Outcome> Reconcile();
  void FollowOperators();
  // Adds `name_of` each object that changes to the `names` of the news.
  void Follow(mirror::Mirror& mirror, const mirror::Indexer& name_of, StringSet News::* names);
  void Wake(const std::function<void(News&)>& note = {}) ABSL_LOCKS_EXCLUDED(mutex_);
  // Nullopt while a mirror is stale.
  std::optional<conditions::Condition> Check() ABSL_LOCKS_EXCLUDED(mutex_);

  ClusterOperator& target_;
  const mirror::Channel watcher_;
  absl::Mutex mutex_;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  News news_ ABSL_GUARDED_BY(mutex_);
  mirror::Mirror versions_;
  std::unique_ptr<mirror::Mirror> csvs_;  // The worker makes these two when it first needs them.
  std::unique_ptr<mirror::Mirror> revisions_;
  std::optional<Blockers> blockers_;  // For the worker alone.
  std::vector<Subscription> subscriptions_;
  std::unique_ptr<controller::Controller> controller_;
};

}  // namespace chandler::status
