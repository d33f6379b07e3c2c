#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/names.h"

// An OperatorCondition, and what an operator needs in order to write to it.
namespace chandler::operator_condition {

inline const kube::Gvk kKind = {"operators.coreos.com", "v2", "OperatorCondition"};
inline const kube::Gvk kRoleKind = {"rbac.authorization.k8s.io", "v1", "Role"};
inline const kube::Gvk kRoleBindingKind = {"rbac.authorization.k8s.io", "v1", "RoleBinding"};

inline constexpr std::string_view kVariable = "OPERATOR_CONDITION_NAME";

// All three have the same name and namespace, and neither labels nor owner references.
struct Objects {
  json::Object condition;
  json::Object role;
  json::Object role_binding;
};

Objects MakeObjects(std::string_view ns, std::string_view name, const std::vector<std::string>& accounts,
                    const std::vector<std::string>& deployments);

// Makes kVariable equal `name` in each of a Deployment's containers, but not its init containers.
// Returns whether that changed anything.
bool SetVariable(json::Value& deployment, std::string_view name);

// The accounts that may write the OperatorCondition, each once: the `permitted` ones, then those that pods
// run as. A pod template is {metadata, spec}. "default" stands for a template that names no account.
std::vector<std::string> Accounts(const std::vector<std::string>& permitted,
                                  const std::vector<const json::Value*>& pod_templates);

// These two read a ClusterServiceVersion's spec.install.spec.
std::vector<std::string> AccountsOfStrategy(const json::Value& strategy);
std::vector<std::string> DeploymentsOfStrategy(const json::Value& strategy);

}  // namespace chandler::operator_condition
