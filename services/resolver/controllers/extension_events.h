#pragma once

#include <vector>

#include "libs/common/controller/events.h"
#include "libs/common/json/json.h"

namespace chandler::controllers {

// What a person would want to hear of a change in a ClusterExtension's status. The subjects are left empty.
std::vector<controller::Event> EventsBetween(const json::Value& before, const json::Value& after);

}  // namespace chandler::controllers
