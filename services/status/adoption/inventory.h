#pragma once

#include <string_view>
#include <vector>

#include "libs/common/json/json.h"
#include "services/status/adoption/component.h"

namespace chandler::adoption {

inline const kube::Gvk kOperatorKind = {"operators.coreos.com", "v1", "Operator"};

// Anyone who can label an object adds to a status, which must stay well under etcd's 1.5 MiB.
inline constexpr size_t kMaxRefsBytes = size_t{512} * 1024;
inline constexpr size_t kMaxConditionsPerRef = 16;
inline constexpr size_t kMaxConditionTextBytes = 1024;

// The status of the Operator whose label has `name`. The order of `components` makes no difference.
json::Value InventoryStatus(std::string_view name, std::vector<Component> components);

}  // namespace chandler::adoption
