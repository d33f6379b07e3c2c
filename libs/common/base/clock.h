#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <absl/time/clock.h>
#include <absl/time/time.h>

namespace chandler {

// RFC 3339 in UTC and whole seconds, as Kubernetes writes times.
inline std::string FormatTimestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

// Kubernetes' MicroTime, which must have exactly six fractional digits.
inline std::string FormatMicroTime(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

inline std::optional<absl::Time> ParseTimestamp(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &time, nullptr)) return std::nullopt;
  return time;
}

}  // namespace chandler
