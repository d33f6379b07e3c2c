#pragma once

#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "services/resolver/rollout/actor.h"

namespace chandler::rollout {

// The first instances of a CRD.
struct Instances {
  kube::Gvk gvk;
  std::vector<kube::Object> first;  // Up to 500; empty only if there are none.
};

// Lists across all namespaces. Any error means that they cannot be counted.
absl::StatusOr<Instances> FindInstances(Actor& actor, const json::Value& crd,
                                        const std::string& label_selector);

}  // namespace chandler::rollout
