#pragma once

#include "services/resolver/select/failure.h"

namespace chandler::api {

// The canonical code, the wording, and the causes as a payload that FailureOf reads.
absl::Status ToStatus(const select::Request& request, const select::Failure& failure);

inline constexpr size_t kMaxNameBytes = 253;
inline constexpr size_t kMaxSelectorBytes = 4096;

// InvalidArgument, naming the field, if `text` is too long.
absl::Status CheckLength(std::string_view field, std::string_view text, size_t max_bytes);

// A request's catalog_selector. One that does not parse fails as it does in a decision.
absl::StatusOr<selector::Selector> ParseSelector(std::string_view text);

}  // namespace chandler::api
