#pragma once

#include <optional>

#include <absl/time/time.h>

#include "libs/common/base/waiting.h"
#include "libs/common/reporter/health.h"

namespace chandler::reporter {

// Decides when a reporter sends. For one thread.
class Schedule {
 public:
  // Whether to send `health` now. Someone else may report while this one has nothing to say, so whatever
  // follows a nullopt counts as a change.
  bool Due(const std::optional<Health>& health, absl::Time now) {
    if (!health) last_.reset();
    return health && (health != last_ || now >= next_);
  }

  void Sent(const Health& health, bool acknowledged, absl::Time now) {
    last_ = health;
    failures_ = acknowledged ? 0 : failures_ + 1;
    next_ = now + (acknowledged ? kResendInterval : kRetry.After(failures_));
  }

 private:
  // A tenth of the silence that the status service tolerates.
  static constexpr absl::Duration kResendInterval = absl::Seconds(30);
  // Short, because a failed call costs next to nothing and start-up waits for the first report.
  static constexpr Backoff kRetry = {.first = absl::Milliseconds(100), .longest = absl::Seconds(2)};

  std::optional<Health> last_;
  absl::Time next_;
  int failures_ = 0;
};

}  // namespace chandler::reporter
