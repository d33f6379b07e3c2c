#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/time/time.h>

#include "libs/common/conditions/condition.h"
#include "libs/common/json/json.h"

// The protocol by which a running operator says "do not upgrade me now". In both functions `content` is an
// OperatorCondition, or just its spec and status, and `generation` is its metadata.generation.
namespace chandler::operator_condition {

// Why the operator must not be replaced now, or nullopt if it may be. `ns` and `name` are for the message.
// An OperatorCondition that does not exist holds nothing; one that cannot be read must hold the upgrade.
std::optional<std::string> UpgradeHold(std::string_view ns, std::string_view name, int64_t generation,
                                       const json::Value& content);

// The status.conditions that acknowledge spec.conditions, or nullopt if the stored ones do so already.
std::optional<conditions::Conditions> Acknowledgement(int64_t generation, const json::Value& content,
                                                      absl::Time now);

}  // namespace chandler::operator_condition
