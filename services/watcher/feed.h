#pragma once

#include <map>
#include <memory>
#include <thread>

#include "libs/common/kube/follow.h"
#include "libs/common/metrics/metrics.h"
#include "services/watcher/kind_monitor.h"
#include "services/watcher/view.h"

namespace chandler::watcher {

// One upstream watch, kept in a View for each projection that callers want. Thread-safe.
class Feed : private kube::Follower {
 public:
  Feed(kube::Client& client, const KindMonitor& kinds, kube::Query query);
  ~Feed() override;

  // Null if nobody has asked for `projection`.
  std::shared_ptr<View> Find(const kube::Projection& projection) ABSL_LOCKS_EXCLUDED(mutex_);

  // The feed keeps nothing that no view needs, so a new view costs one more list. It keeps `share` as long
  // as the view.
  std::shared_ptr<View> Add(const kube::Projection& projection, Subscription share)
      ABSL_LOCKS_EXCLUDED(mutex_);

  // Drops the views that no caller has held since before `cutoff`, and returns how many remain.
  size_t DropIdleViews(absl::Time now, absl::Time cutoff) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Slot {
    std::shared_ptr<View> view = std::make_shared<View>(View::Limits{});
    Subscription share;
    bool is_fed = false;  // False until the list that it asked for starts.
    absl::Time last_held = absl::InfiniteFuture();
  };

  void Run(const std::stop_token& stop) ABSL_LOCKS_EXCLUDED(mutex_);
  void ForEachView(const std::function<void(View&)>& act) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status Distribute(std::string_view json, const std::function<void(View&, kube::Object)>& act)
      ABSL_LOCKS_EXCLUDED(mutex_);

  void OnListStart() override;
  absl::Status OnListed(std::string_view json) override;
  void OnListEnd(std::string_view resource_version) override;
  void OnWatching() override;
  absl::Status OnChanged(std::string_view json) override;
  absl::Status OnDeleted(std::string_view json) override;
  void OnFailure(const absl::Status& cause) override;
  void AwaitKind(const std::stop_token& stop) override;

  kube::Client& client_;
  const KindMonitor& kinds_;
  const kube::Query query_;

  // For the Follower's calls, which never overlap.
  uint64_t epoch_ = 0;  // Of the group, when the last list started.
  int misses_ = 0;      // Lists since then that found no such kind.
  absl::Status last_failure_;
  metrics::StateCount count_;

  absl::Mutex mutex_;
  std::map<kube::Projection, Slot> slots_ ABSL_GUARDED_BY(mutex_);
  std::stop_source round_ ABSL_GUARDED_BY(mutex_);  // Ends the present list or watch.
  bool needs_round_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread thread_;
};

}  // namespace chandler::watcher
