#include "services/resolver/controllers/extension_events.h"

#include "libs/common/conditions/condition.h"
#include "services/resolver/controllers/steering.h"

namespace chandler::controllers {

std::vector<controller::Event> EventsBetween(const json::Value& before, const json::Value& after) {
  std::vector<controller::Event> events;
  const std::string_view old_bundle = json::Text(before, "install.bundle.name");
  const std::string_view new_bundle = json::Text(after, "install.bundle.name");
  if (old_bundle.empty() && !new_bundle.empty()) {
    events.push_back({.reason = "Installed", .note = fmt::format("installed {}", new_bundle)});
  } else if (old_bundle != new_bundle && !new_bundle.empty()) {
    events.push_back(
        {.reason = "Upgraded", .note = fmt::format("replaced {} by {}", old_bundle, new_bundle)});
  }

  const conditions::Conditions old_conditions = conditions::FromJson(json::Items(before, "conditions"));
  for (const conditions::Condition& condition : conditions::FromJson(json::Items(after, "conditions"))) {
    const conditions::Condition* old = conditions::Find(old_conditions, condition.type);
    if (old != nullptr && old->reason == condition.reason && old->message == condition.message) continue;
    if (condition.type == kUpgradeAvailable)
      events.push_back({.reason = condition.reason, .note = condition.message});
    const bool is_stuck = condition.type == "Progressing" && condition.reason != "Succeeded" &&
                          condition.reason != "RollingOut";
    const bool is_deprecated = condition.type == "Deprecated" && condition.status == conditions::Truth::kTrue;
    const bool has_failed = condition.type == "Available" && condition.status == conditions::Truth::kFalse &&
                            old != nullptr && old->status == conditions::Truth::kTrue;
    const bool is_unneeded = condition.type == "Needed" && condition.status == conditions::Truth::kFalse;
    if (is_unneeded || is_stuck || is_deprecated || has_failed) {
      events.push_back({.reason = condition.reason, .note = condition.message, .is_warning = true});
    }
  }
  return events;
}

}  // namespace chandler::controllers
