#include "services/resolver/bundle/rbac.h"

#include "services/resolver/bundle/names.h"

namespace chandler::bundle {
namespace {

// Cluster-wide if `in_namespace` is empty.
void AddRoleAndBinding(const Install& install, const json::Value& permission, std::string_view in_namespace,
                       Output& output) {
  constexpr std::string_view kGroup = "rbac.authorization.k8s.io";
  constexpr std::string_view kApiVersion = "rbac.authorization.k8s.io/v1";
  const std::string kind = in_namespace.empty() ? "ClusterRole" : "Role";
  const std::string name = RoleName(install.bundle.csv_name(), permission);

  json::Value role = NewObject(kApiVersion, kind, name, in_namespace);
  if (json::Value rules = PolicyRules(permission); !json::Items(rules).empty())
    json::Edit(role)["rules"] = std::move(rules);
  output.Add(std::move(role));

  json::Value binding = NewObject(kApiVersion, kind + "Binding", name, in_namespace);
  json::Edit(binding, "roleRef") = {{"apiGroup", kGroup}, {"kind", kind}, {"name", name}};
  json::Edit(binding)["subjects"].emplace_array().push_back(json::Object{
      {"kind", "ServiceAccount"}, {"name", AccountName(permission)}, {"namespace", install.home}});
  output.Add(std::move(binding));
}

// An operator that watches every namespace may also list them.
json::Value Promoted(json::Value permission) {
  json::Value& rules = json::Edit(permission)["rules"];
  if (!rules.is_array()) rules.emplace_array();
  rules.get_array().push_back(json::Object{{"verbs", json::ToArray({"get", "list", "watch"})},
                                           {"apiGroups", json::ToArray({""})},
                                           {"resources", json::ToArray({"namespaces"})}});
  return permission;
}

}  // namespace

void AddRbac(const Install& install, Output& output) {
  const json::Array& namespaced = NamespacePermissions(install.bundle.csv());
  const json::Array& cluster_wide = ClusterPermissions(install.bundle.csv());
  std::set<std::string_view> accounts;
  for (const json::Array* permissions : {&namespaced, &cluster_wide}) {
    for (const json::Value& permission : *permissions) accounts.insert(AccountName(permission));
  }
  accounts.erase("default");
  for (const std::string_view account : accounts)
    output.Add(NewObject("v1", "ServiceAccount", account, install.home));

  const std::string& watched = install.config.watch_namespace;
  if (!watched.empty()) {
    for (const json::Value& permission : namespaced) {
      AddRoleAndBinding(install, permission, watched, output);
      AddRoleAndBinding(install, permission, install.home, output);  // Where it elects its leader.
    }
  }
  for (const json::Value& permission : cluster_wide) AddRoleAndBinding(install, permission, "", output);
  if (watched.empty()) {
    for (const json::Value& permission : namespaced)
      AddRoleAndBinding(install, Promoted(permission), "", output);
  }
}

}  // namespace chandler::bundle
