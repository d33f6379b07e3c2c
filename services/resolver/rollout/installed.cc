#include "services/resolver/rollout/installed.h"

#include "services/resolver/rollout/names.h"

namespace chandler::rollout {

const mirror::Mirror& InstalledObjects::Of(const kube::Gvk& gvk, std::vector<std::string> fields) {
  const kube::Projection projection = {fields, kFieldManager};
  const absl::MutexLock lock(&mutex_);
  const auto [entry, is_new] =
      mirrors_.try_emplace({gvk, std::move(fields)}, watcher_,
                           kube::Query{.gvk = gvk, .label_selector = kOwnerUidLabel}, projection);
  if (is_new && !silent_) {
    subscriptions_.push_back(entry->second.OnChange(on_change_));
    subscriptions_.push_back(entry->second.OnState(on_state_));
  }
  return entry->second;
}

void InstalledObjects::Silence() {
  const absl::MutexLock lock(&mutex_);
  silent_ = true;
  subscriptions_.clear();
}

}  // namespace chandler::rollout
