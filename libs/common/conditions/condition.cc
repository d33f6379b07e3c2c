#include "libs/common/conditions/condition.h"

#include <algorithm>

#include "libs/common/base/clock.h"
#include "libs/common/json/json.h"

namespace chandler::conditions {
namespace {

constexpr size_t kMaxMessageBytes = 32768;
constexpr std::string_view kTruncationMark = "\n\n... [message truncated]";

}  // namespace

std::string_view ToText(Truth truth) {
  if (truth == Truth::kUnknown) return "Unknown";
  return truth == Truth::kTrue ? "True" : "False";
}

Truth ToTruth(std::string_view text) {
  if (text == "True") return Truth::kTrue;
  return text == "False" ? Truth::kFalse : Truth::kUnknown;
}

const Condition* Find(std::span<const Condition> conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? nullptr : &*found;
}

bool IsTrue(std::span<const Condition> conditions, std::string_view type) {
  const Condition* condition = Find(conditions, type);
  return condition != nullptr && condition->status == Truth::kTrue;
}

void Set(Conditions& conditions, Condition condition, absl::Time now) {
  if (condition.message.size() > kMaxMessageBytes) {
    condition.message.resize(
        CutAtCharacter(condition.message, kMaxMessageBytes - kTruncationMark.size()).size());
    condition.message += kTruncationMark;
  }
  condition.last_transition = absl::FromUnixSeconds(absl::ToUnixSeconds(now));
  const auto old = std::ranges::find(conditions, condition.type, &Condition::type);
  if (old == conditions.end()) {
    conditions.push_back(std::move(condition));
    return;
  }
  if (old->status == condition.status && old->last_transition)
    condition.last_transition = old->last_transition;
  *old = std::move(condition);
}

Conditions FromJson(const json::Array& list) {
  Conditions conditions;
  conditions.reserve(list.size());
  for (const json::Value& item : list) {
    conditions.push_back({.type = std::string(json::Text(item, "type")),
                          .status = ToTruth(json::Text(item, "status")),
                          .reason = std::string(json::Text(item, "reason")),
                          .message = std::string(json::Text(item, "message")),
                          .observed_generation = json::Integer(item, "observedGeneration"),
                          .last_transition = ParseTimestamp(json::Text(item, "lastTransitionTime"))});
  }
  return conditions;
}

json::Array ToJson(std::span<const Condition> conditions) {
  json::Array list;
  for (const Condition& condition : conditions) {
    json::Object item = {{"type", condition.type},
                         {"status", ToText(condition.status)},
                         {"reason", condition.reason},
                         {"message", condition.message}};
    if (condition.observed_generation != 0) item["observedGeneration"] = condition.observed_generation;
    if (condition.last_transition) item["lastTransitionTime"] = FormatTimestamp(*condition.last_transition);
    list.push_back(std::move(item));
  }
  return list;
}

}  // namespace chandler::conditions
