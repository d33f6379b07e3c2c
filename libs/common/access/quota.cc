#include "libs/common/access/quota.h"

namespace chandler::access {

absl::Status RateLimit::Take(const std::string& caller, absl::Time now) {
  constexpr absl::Duration kBurst = absl::Seconds(2);
  const absl::MutexLock lock(&mutex_);
  if (now > next_sweep_) {
    next_sweep_ = now + absl::Minutes(1);
    absl::erase_if(full_at_, [&](const auto& entry) { return entry.second < now; });
  }
  absl::Time& full_at = full_at_[caller];
  const absl::Time next = std::max(full_at, now) + absl::Seconds(1) / per_second_;
  if (next > now + kBurst)
    return absl::ResourceExhaustedError(
        fmt::format("user {} makes over {} calls a second", Quote(caller), per_second_));
  full_at = next;
  return absl::OkStatus();
}

absl::StatusOr<Subscription> Quota::Take(const std::string& caller) {
  if (caller.empty()) return Subscription();
  const absl::MutexLock lock(&mutex_);
  int& held = held_[caller];
  if (held >= limit_)
    return absl::ResourceExhaustedError(
        fmt::format("user {} has {} {} already", Quote(caller), limit_, things_));
  ++held;
  return Subscription(nullptr, [this, caller](void* /*nothing*/) {
    const absl::MutexLock returning(&mutex_);
    if (--held_[caller] == 0) held_.erase(caller);
  });
}

}  // namespace chandler::access
