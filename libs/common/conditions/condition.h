#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

namespace boost::json {
class array;
}  // namespace boost::json

namespace chandler::conditions {

enum class Truth { kUnknown, kTrue, kFalse };

// "True", "False" or "Unknown".
std::string_view ToText(Truth truth);
// Anything but "True" and "False" is kUnknown.
Truth ToTruth(std::string_view text);

struct Condition {
  std::string type;
  Truth status = Truth::kUnknown;
  std::string reason;
  std::string message;
  int64_t observed_generation = 0;  // 0 is left out, for kinds that have no such field.
  std::optional<absl::Time> last_transition;

  bool operator==(const Condition&) const = default;
};

using Conditions = std::vector<Condition>;

// Null if there is none of that type.
const Condition* Find(std::span<const Condition> conditions, std::string_view type);
bool IsTrue(std::span<const Condition> conditions, std::string_view type);

// Replaces the condition of the same type, or appends. Its time moves to `now` only when its status
// changes, and a message too long for the API server is cut between characters.
void Set(Conditions& conditions, Condition condition, absl::Time now);

Conditions FromJson(const boost::json::array& list);
boost::json::array ToJson(std::span<const Condition> conditions);

}  // namespace chandler::conditions
