#pragma once

#include <algorithm>
#include <stop_token>

#include <absl/time/time.h>

namespace chandler {

// Returns false, early, if `stop` is requested.
bool SleepFor(absl::Duration duration, const std::stop_token& stop);

// A delay that doubles with each failure in a row.
struct Backoff {
  absl::Duration first;
  absl::Duration longest;

  // `failures` counts from 1.
  absl::Duration After(int failures) const {
    return std::min(longest, first * (int64_t{1} << std::clamp(failures - 1, 0, 30)));
  }
};

}  // namespace chandler
