#pragma once

#include <string>
#include <string_view>

#include "libs/common/base/status.h"

namespace chandler {

inline bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

// Equal inputs give equal outputs.
std::string Gzip(std::string_view bytes);

// Fails on damaged input, and as soon as the result passes `max_bytes`.
absl::StatusOr<std::string> Gunzip(std::string_view bytes, size_t max_bytes);

}  // namespace chandler
