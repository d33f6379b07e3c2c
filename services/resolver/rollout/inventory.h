#pragma once

#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/names.h"

namespace chandler::rollout {

// The names of a revision's objects, by phase. A revision carries them in an annotation, because
// foreground deletion removes the Secrets that hold its content before it can be torn down.
using Inventory = std::vector<std::vector<kube::Ref>>;

std::string WriteInventory(const Inventory& inventory);
absl::StatusOr<Inventory> ReadInventory(std::string_view text);

kube::Ref RefOf(const json::Value& object);

// Equal for two references to one object, whichever API version they use.
std::string IdentityOf(const kube::Ref& ref);

}  // namespace chandler::rollout
