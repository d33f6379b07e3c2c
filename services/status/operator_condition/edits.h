#pragma once

#include <string_view>

#include "libs/common/json/json.h"
#include "libs/common/kube/object.h"

// How the objects around a CSV are brought into line. Each function changes no more of `live` than it must,
// and nothing if it is in order. `wanted` is from operator_condition::MakeObjects.
namespace chandler::csv_conditions {

// Sets the lists and the reference to the CSV, and keeps everything else.
void EditCondition(json::Value& live, const json::Value& wanted, const kube::Object& csv);

// For a Role or a RoleBinding.
void EditRbac(json::Value& live, const json::Value& wanted, const kube::Object& condition);

// Whether an OperatorCondition of that name, this one or an earlier one, owns the object.
bool BelongsToCondition(const json::Value& live, std::string_view name);

// The name in the object's first owner reference to a CSV; empty if there is none.
std::string_view OwningCsv(const kube::Object& object);

}  // namespace chandler::csv_conditions
