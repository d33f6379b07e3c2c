#include "libs/operator_condition/objects.h"

#include <algorithm>
#include <utility>

namespace chandler::operator_condition {

Objects MakeObjects(std::string_view ns, std::string_view name, const std::vector<std::string>& accounts,
                    const std::vector<std::string>& deployments) {
  const auto start = [&](const kube::Gvk& gvk) {
    return json::Object{{"apiVersion", gvk.ApiVersion()},
                        {"kind", gvk.kind},
                        {"metadata", json::Object{{"name", name}, {"namespace", ns}}}};
  };
  Objects objects = {start(kKind), start(kRoleKind), start(kRoleBindingKind)};

  // Empty lists are left out, as the API server and Go clients leave them out.
  json::Object& spec = objects.condition["spec"].emplace_object();
  if (!accounts.empty()) spec["serviceAccounts"] = json::ToArray(accounts);
  if (!deployments.empty()) spec["deployments"] = json::ToArray(deployments);

  objects.role["rules"].emplace_array().emplace_back(
      json::Object{{"apiGroups", json::ToArray({kKind.group})},
                   {"resources", json::ToArray({"operatorconditions"})},
                   {"resourceNames", json::ToArray({std::string(name)})},
                   {"verbs", json::ToArray({"get", "update", "patch"})}});

  objects.role_binding["roleRef"] =
      json::Object{{"apiGroup", kRoleKind.group}, {"kind", kRoleKind.kind}, {"name", name}};
  json::Array subjects;
  for (const std::string& account : accounts) {
    subjects.emplace_back(json::Object{{"kind", "ServiceAccount"}, {"name", account}});
  }
  if (!subjects.empty()) objects.role_binding["subjects"] = std::move(subjects);
  return objects;
}

bool SetVariable(json::Value& deployment, std::string_view name) {
  if (json::Items(deployment, "spec.template.spec.containers").empty()) return false;
  const json::Value wanted = json::Object{{"name", kVariable}, {"value", name}};
  bool changed = false;
  for (json::Value& container : json::Edit(deployment, "spec.template.spec")["containers"].get_array()) {
    json::Value& env = json::Edit(container)["env"];
    json::Array& variables = env.is_array() ? env.get_array() : env.emplace_array();
    bool found = false;
    // Of repeated variables the last wins, so all are corrected.
    for (json::Value& variable : variables) {
      if (json::Text(variable, "name") != kVariable) continue;
      found = true;
      changed |= std::exchange(variable, wanted) != wanted;
    }
    if (!found) variables.push_back(wanted);
    changed |= !found;
  }
  return changed;
}

std::vector<std::string> Accounts(const std::vector<std::string>& permitted,
                                  const std::vector<const json::Value*>& pod_templates) {
  std::vector<std::string> accounts;
  StringSet seen;
  const auto add = [&](std::string_view account) {
    if (!account.empty() && seen.emplace(account).second) accounts.emplace_back(account);
  };
  std::ranges::for_each(permitted, add);
  for (const json::Value* pod : pod_templates) {
    std::string_view account = json::Text(*pod, "spec.serviceAccountName");
    if (account.empty()) account = json::Text(*pod, "spec.serviceAccount");  // Its deprecated spelling.
    add(account.empty() ? "default" : account);
  }
  return accounts;
}

std::vector<std::string> AccountsOfStrategy(const json::Value& strategy) {
  std::vector<std::string> permitted;
  for (const std::string_view list : {"clusterPermissions", "permissions"}) {
    for (const json::Value& entry : json::Items(strategy, list)) {
      permitted.emplace_back(json::Text(entry, "serviceAccountName"));
    }
  }
  std::vector<const json::Value*> pod_templates;
  for (const json::Value& deployment : json::Items(strategy, "deployments")) {
    pod_templates.push_back(&json::At(deployment, "spec.template"));
  }
  return Accounts(permitted, pod_templates);
}

std::vector<std::string> DeploymentsOfStrategy(const json::Value& strategy) {
  std::vector<std::string> names;
  for (const json::Value& deployment : json::Items(strategy, "deployments")) {
    if (const std::string_view name = json::Text(deployment, "name"); !name.empty()) names.emplace_back(name);
  }
  return names;
}

}  // namespace chandler::operator_condition
