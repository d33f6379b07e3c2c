#include "services/resolver/rollout/mirror_pool.h"

namespace chandler::rollout {

const mirror::Mirror& MirrorPool::Of(const kube::Query& query, const kube::Projection& projection) {
  const absl::MutexLock lock(&mutex_);
  const auto [entry, is_new] = mirrors_.try_emplace({query, projection}, watcher_, query, projection);
  if (is_new && !silent_) {
    subscriptions_.push_back(entry->second.OnChange(on_change_));
    subscriptions_.push_back(entry->second.OnState(on_state_));
  }
  return entry->second;
}

kube::ObjectPtr MirrorPool::Find(const kube::Ref& ref) {
  const absl::MutexLock lock(&mutex_);
  const auto first = mirrors_.lower_bound({{ref.gvk}, {}});
  if (first == mirrors_.end() || first->second.gvk() != ref.gvk ||
      first->second.state() != mirror::State::kCurrent)
    return nullptr;
  return first->second.Find(ref.name, ref.ns);
}

void MirrorPool::Silence() {
  const absl::MutexLock lock(&mutex_);
  silent_ = true;
  subscriptions_.clear();
}

}  // namespace chandler::rollout
