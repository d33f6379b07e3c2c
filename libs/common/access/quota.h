#pragma once

#include <string>

#include <absl/synchronization/mutex.h>
#include <absl/time/time.h>

#include "libs/common/base/listeners.h"
#include "libs/common/base/status.h"
#include "libs/common/base/text.h"

// Limits that keep one caller from crowding out the others. All are thread-safe, and fail with
// ResourceExhausted.
namespace chandler::access {

// A token bucket for each caller, which holds two seconds' worth.
class RateLimit {
 public:
  explicit RateLimit(int per_second) : per_second_(per_second) {}

  absl::Status Take(const std::string& caller, absl::Time now) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const int per_second_;
  absl::Mutex mutex_;
  StringMap<absl::Time> full_at_ ABSL_GUARDED_BY(mutex_);  // When each bucket will be full again.
  absl::Time next_sweep_ ABSL_GUARDED_BY(mutex_);
};

// How many of something each caller holds. The nameless caller of a service without authentication has no
// limit.
class Quota {
 public:
  Quota(int limit, std::string things) : limit_(limit), things_(std::move(things)) {}

  // The caller holds one more until the result is destroyed, which must happen before the quota is.
  absl::StatusOr<Subscription> Take(const std::string& caller) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const int limit_;
  const std::string things_;
  absl::Mutex mutex_;
  StringMap<int> held_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::access
