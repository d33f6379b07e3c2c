#pragma once

#include <functional>
#include <map>
#include <vector>

#include "libs/common/mirror/mirror.h"

namespace chandler::rollout {

// Mirrors that start when first asked for, and share their listeners. Thread-safe.
class MirrorPool {
 public:
  // `on_change` hears of each object and `on_state` of each mirror's state. Neither may block.
  MirrorPool(mirror::Channel watcher, std::function<void(const mirror::Delta&)> on_change,
             std::function<void()> on_state)
      : watcher_(std::move(watcher)), on_change_(std::move(on_change)), on_state_(std::move(on_state)) {}

  const mirror::Mirror& Of(const kube::Query& query, const kube::Projection& projection = {})
      ABSL_LOCKS_EXCLUDED(mutex_);

  // The object, if a mirror that has started and is current holds it.
  kube::ObjectPtr Find(const kube::Ref& ref) ABSL_LOCKS_EXCLUDED(mutex_);

  // Ends the calls to both listeners, for good.
  void Silence() ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const mirror::Channel watcher_;
  const std::function<void(const mirror::Delta&)> on_change_;
  const std::function<void()> on_state_;
  absl::Mutex mutex_;
  std::map<std::pair<kube::Query, kube::Projection>, mirror::Mirror> mirrors_ ABSL_GUARDED_BY(mutex_);
  std::vector<Subscription> subscriptions_ ABSL_GUARDED_BY(mutex_);
  bool silent_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace chandler::rollout
