#pragma once

#include <optional>

#include "libs/common/conditions/condition.h"
#include "services/resolver/controllers/subject.h"

namespace chandler::controllers {

// The status of a BundleDeployment whose fields are `fields`. `deployment` is its own, if it has one.
json::Value BundleDeploymentStatus(const kube::Object& object, const json::Value& fields,
                                   const std::optional<Obstacle>& obstacle, const kube::Object* deployment,
                                   absl::Time now);

// What a BundleDeployment's status, whoever wrote it, means for the Installed condition of its Operator.
conditions::Condition InstallVerdict(const kube::Object& bundle_deployment);

}  // namespace chandler::controllers
