#include "libs/operator_condition/gate.h"

namespace chandler::operator_condition {
namespace {

using conditions::Condition;
using conditions::Conditions;
using conditions::Truth;

Conditions ConditionsAt(const json::Value& content, std::string_view path) {
  return conditions::FromJson(json::Items(content, path));
}

std::optional<Condition> UpgradeableAt(const json::Value& content, std::string_view path) {
  const Conditions list = ConditionsAt(content, path);
  const Condition* found = conditions::Find(list, "Upgradeable");
  return found == nullptr ? std::nullopt : std::optional(*found);
}

}  // namespace

std::optional<std::string> UpgradeHold(std::string_view ns, std::string_view name, int64_t generation,
                                       const json::Value& content) {
  const auto hold = [&](std::string_view cause, std::string_view source = "") {
    return fmt::format("operator is not upgradeable: {} ({}OperatorCondition {}/{})", cause, source, ns,
                       name);
  };
  const auto words = [](const Condition& condition) {
    return condition.message.empty() ? condition.reason : condition.message;
  };
  if (const std::optional<Condition> forced = UpgradeableAt(content, "spec.overrides")) {
    if (forced->status == Truth::kTrue) return std::nullopt;
    return hold(words(*forced), "override in ");
  }
  const std::optional<Condition> said = UpgradeableAt(content, "spec.conditions");
  const std::optional<Condition> heard = UpgradeableAt(content, "status.conditions");
  if (heard && heard->observed_generation != generation) {
    return hold(
        fmt::format(R"(the operatorcondition status "Upgradeable"="{}" is outdated)", ToText(heard->status)));
  }
  if (said && (!heard || heard->status != said->status)) {
    return hold(fmt::format(R"("Upgradeable"="{}" is not acknowledged yet)", ToText(said->status)));
  }
  if (heard && heard->status == Truth::kFalse) return hold(words(*heard));
  return std::nullopt;
}

std::optional<Conditions> Acknowledgement(int64_t generation, const json::Value& content, absl::Time now) {
  const Conditions stored = ConditionsAt(content, "status.conditions");
  StringMap<const Condition*> stored_by_type;
  for (const Condition& condition : stored) stored_by_type.try_emplace(condition.type, &condition);

  Conditions wanted;
  StringSet types;
  bool changed = false;
  for (Condition& condition : ConditionsAt(content, "spec.conditions")) {
    if (!types.insert(condition.type).second) continue;
    const auto found = stored_by_type.find(condition.type);
    const Condition* old = found == stored_by_type.end() ? nullptr : found->second;
    condition.observed_generation = generation;
    if (old != nullptr && old->status == condition.status) condition.last_transition = old->last_transition;
    if (!condition.last_transition) condition.last_transition = now;
    changed |= old == nullptr || *old != condition;
    wanted.push_back(std::move(condition));
  }
  // The order is not compared, so that OLM v0's acknowledgement is as good as ours.
  if (!changed && wanted.size() == stored.size()) return std::nullopt;
  return wanted;
}

}  // namespace chandler::operator_condition
