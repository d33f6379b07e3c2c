#pragma once

#include <optional>
#include <string>
#include <vector>

#include "services/resolver/bundle/bundle.h"
#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/revision.h"

// The OperatorCondition through which an installed operator can hold its own upgrade.
namespace chandler::controllers {

// The condition, named after the bundle, with its Role and RoleBinding.
std::vector<json::Value> OperatorConditionObjects(const bundle::Bundle& content, std::string_view bundle_name,
                                                  std::string_view ns);

// Adds those to a rendered bundle's objects, and tells its Deployments the name.
void AddOperatorCondition(std::vector<json::Value> condition_objects, std::vector<json::Value>& objects);

// Why the operator of `installed` must not be replaced now, by a live read; nullopt if it may be.
absl::StatusOr<std::optional<std::string>> UpgradeHold(rollout::Actor& actor,
                                                       const rollout::Revision& installed);

}  // namespace chandler::controllers
