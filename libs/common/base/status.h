#pragma once

#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

namespace chandler {

inline std::string_view Message(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

// Puts "`context`: " before the message, keeping the code and payloads. OK stays OK.
absl::Status Prefixed(std::string_view context, const absl::Status& status);

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }  // NOLINT(bugprone-*)
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

}  // namespace chandler

// A status formats as its message alone, since people read it.
template <>
struct fmt::formatter<absl::Status> : fmt::formatter<std::string_view> {
  auto format(const absl::Status& status, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(chandler::Message(status), context);
  }
};

// Returns the error of a Status or StatusOr from the calling function.
#define RETURN_IF_ERROR(expression)                                            \
  do {                                                                         \
    if (const auto& outcome_to_check = (expression); !outcome_to_check.ok()) { \
      return ::chandler::StatusOf(outcome_to_check);                           \
    }                                                                          \
  } while (false)

// ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
#define ASSIGN_OR_RETURN(target, ...) \
  CHANDLER_ASSIGN(CHANDLER_JOIN(result_on_line_, __LINE__), target, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define CHANDLER_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);               \
  if (!result.ok()) return result.status();  \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define CHANDLER_JOIN(a, b) CHANDLER_JOIN_TOKENS(a, b)
#define CHANDLER_JOIN_TOKENS(a, b) a##b
