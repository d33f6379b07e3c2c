#pragma once

#include <functional>
#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/discovery.h"

namespace chandler::rollout {

// What an account may do.
struct RightsSource {
  // The status of a SelfSubjectRulesReview in a namespace, or with "" for the cluster scope.
  std::function<const json::Value&(const std::string& ns)> rules;
  // Null for a kind that the cluster does not serve yet.
  std::function<const kube::Resource*(const kube::Gvk&)> resource;
};

// What the account lacks to manage `objects`, a sorted line for each resource. That includes whatever a
// role among them grants, unless the account may escalate and bind the role.
std::vector<std::string> MissingRights(const std::vector<json::Value>& objects, const RightsSource& source);

// What the bindings among `after` give and those among `before` do not, in the same form.
std::vector<std::string> GainedRights(const std::vector<json::Value>& before,
                                      const std::vector<json::Value>& after);

}  // namespace chandler::rollout
