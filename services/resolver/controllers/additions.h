#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "libs/common/conditions/condition.h"
#include "libs/common/controller/events.h"
#include "libs/common/controller/pass.h"
#include "services/resolver/solve/plan.h"

// Dependencies that Chandler requests on a user's behalf.
namespace chandler::controllers {

// Gives the spec and annotations of the object that requests `package`. `channel` may be empty.
using AdditionMaker = std::function<json::Value(const std::string& package, const std::string& channel)>;

// Creates an object of the dependent's own kind, named after its package, for each addition.
absl::Status AddDependencies(const mirror::Mirror& mirror, const kube::Object& dependent,
                             std::span<const solve::Addition> additions, const AdditionMaker& make,
                             controller::Events& events, controller::Pass& pass);

// Sets the condition Needed, or for an object that a user made removes it.
void SetNeeded(conditions::Conditions& all, std::optional<bool> is_needed, int64_t generation,
               absl::Time now);

}  // namespace chandler::controllers
