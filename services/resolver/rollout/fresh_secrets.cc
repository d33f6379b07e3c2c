#include "services/resolver/rollout/fresh_secrets.h"

#include <algorithm>

namespace chandler::rollout {

void FreshSecrets::Keep(std::string uid, std::string json) {
  constexpr size_t kMaxBytes = size_t{4} << 20;
  const absl::MutexLock lock(&mutex_);
  bytes_ += json.size();
  entries_.push_back({std::move(uid), std::move(json)});
  for (; bytes_ > kMaxBytes; entries_.pop_front()) bytes_ -= entries_.front().json.size();
}

std::string FreshSecrets::Take(std::string_view uid) {
  const absl::MutexLock lock(&mutex_);
  const auto found = std::ranges::find(entries_, uid, &Entry::uid);
  if (found == entries_.end()) return "";
  std::string json = std::move(found->json);
  bytes_ -= json.size();
  entries_.erase(found);
  return json;
}

}  // namespace chandler::rollout
