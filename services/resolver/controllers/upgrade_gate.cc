#include "services/resolver/controllers/upgrade_gate.h"

#include <ranges>

#include <absl/strings/ascii.h>

#include "libs/operator_condition/gate.h"
#include "libs/operator_condition/objects.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

// A catalog may name a bundle with capitals or a "+", which an object's name cannot have.
std::string ToObjectName(std::string_view bundle_name) {
  constexpr size_t kMaxName = 253;
  std::vector<std::string> labels;
  for (const std::string_view part : Split(bundle_name.substr(0, kMaxName), '.')) {
    std::string label = absl::AsciiStrToLower(ToAbsl(part));
    std::ranges::replace_if(label, [](char c) { return !absl::ascii_isalnum(c); }, '-');
    label.erase(label.find_last_not_of('-') + 1).erase(0, label.find_first_not_of('-'));
    if (!label.empty()) labels.push_back(std::move(label));
  }
  return labels.empty() ? "operator" : fmt::format("{}", fmt::join(labels, "."));
}

}  // namespace

std::vector<json::Value> OperatorConditionObjects(const bundle::Bundle& content, std::string_view bundle_name,
                                                  std::string_view ns) {
  const json::Value& strategy = json::At(content.csv(), "spec.install.spec");
  operator_condition::Objects made = operator_condition::MakeObjects(
      ns, ToObjectName(bundle_name), operator_condition::AccountsOfStrategy(strategy),
      operator_condition::DeploymentsOfStrategy(strategy));
  return {std::move(made.condition), std::move(made.role), std::move(made.role_binding)};
}

void AddOperatorCondition(std::vector<json::Value> condition_objects, std::vector<json::Value>& objects) {
  for (json::Value& object : objects) {
    if (rollout::RefOf(object).gvk.Is("apps", "Deployment")) {
      operator_condition::SetVariable(object, json::Text(condition_objects.front(), "metadata.name"));
    }
  }
  std::ranges::move(condition_objects, std::back_inserter(objects));
}

absl::StatusOr<std::optional<std::string>> UpgradeHold(rollout::Actor& actor,
                                                       const rollout::Revision& installed) {
  const rollout::Inventory inventory =
      rollout::ReadInventory(Lookup(installed.object.annotations, rollout::kInventoryAnnotation))
          .value_or(rollout::Inventory());
  for (const kube::Ref& ref : std::views::join(inventory)) {
    if (ref.gvk != operator_condition::kKind) continue;
    const absl::StatusOr<json::Value> live = actor.ReadJson(kube::Get(ref));
    if (kube::IsGone(live.status())) continue;
    RETURN_IF_ERROR(Prefixed("cannot tell whether the operator is upgradeable", live.status()));
    return operator_condition::UpgradeHold(ref.ns, ref.name, json::Integer(*live, "metadata.generation"),
                                           *live);
  }
  return std::nullopt;
}

}  // namespace chandler::controllers
