#include "services/resolver/rollout/rights.h"

#include <set>

#include "services/resolver/rollout/inventory.h"

namespace chandler::rollout {
namespace {

constexpr char kRbacGroup[] = "rbac.authorization.k8s.io";

struct Target {
  std::string ns;
  std::string group;
  std::string resource;  // Or a URL, which starts with "/" or is "*", with `is_url`.
  std::string name;
  bool is_url = false;

  std::string ToText() const {
    return fmt::format("{}{}{}{}{}", resource, group.empty() ? "" : ".", group,
                       name.empty() ? "" : " " + Quote(name), ns.empty() ? "" : " in namespace " + ns);
  }
};

bool Lists(const json::Value& rule, const char* field, std::string_view wanted) {
  return std::ranges::any_of(json::Items(rule, field), [&](const json::Value& item) {
    const std::string_view text = json::Text(item);
    if (text == "*" || text == wanted) return true;
    if (text.starts_with("*/")) return wanted.ends_with(text.substr(1));  // A subresource of anything.
    return text.starts_with('/') && text.ends_with('*') &&
           wanted.starts_with(text.substr(0, text.size() - 1));
  });
}

bool RuleAllows(const json::Value& rule, std::string_view verb, const Target& target) {
  if (!Lists(rule, "verbs", verb)) return false;
  if (target.is_url) return Lists(rule, "nonResourceURLs", target.resource);
  const std::vector<std::string> names = json::Texts(rule, "resourceNames");
  return Lists(rule, "apiGroups", target.group) && Lists(rule, "resources", target.resource) &&
         (names.empty() || std::ranges::count(names, target.name) > 0);
}

std::vector<Target> TargetsOf(const json::Value& rule, const std::string& ns) {
  std::vector<Target> targets;
  for (const std::string& url : json::Texts(rule, "nonResourceURLs"))
    targets.push_back({.resource = url, .is_url = true});
  std::vector<std::string> names = json::Texts(rule, "resourceNames");
  if (names.empty()) names.emplace_back();
  for (const std::string& group : json::Texts(rule, "apiGroups")) {
    for (const std::string& resource : json::Texts(rule, "resources")) {
      for (const std::string& name : names) targets.push_back({ns, group, resource, name});
    }
  }
  return targets;
}

using VerbsByTarget = std::map<std::string, std::set<std::string>>;

std::vector<std::string> ToLines(const VerbsByTarget& all) {
  std::vector<std::string> lines;
  lines.reserve(all.size());
  for (const auto& [target, verbs] : all)
    lines.push_back(fmt::format("{}: {}", target, fmt::join(verbs, ", ")));
  return lines;
}

// What one binding gives.
struct Grant {
  std::string ns;  // Empty for the whole cluster.
  kube::Ref role;
  const json::Array* rules = nullptr;  // Null for a role whose rules the objects do not spell out.
};

std::vector<Grant> GrantsOf(const std::vector<json::Value>& objects) {
  std::map<kube::Ref, const json::Array*> roles;
  for (const json::Value& object : objects) {
    if (json::At(object, "rules").is_array()) roles[RefOf(object)] = &json::Items(object, "rules");
  }
  std::vector<Grant> grants;
  for (const json::Value& object : objects) {
    const kube::Ref ref = RefOf(object);
    if (ref.gvk.group != kRbacGroup || !ref.gvk.kind.ends_with("Binding")) continue;
    const std::string kind(json::Text(object, "roleRef.kind"));
    Grant& grant = grants.emplace_back(Grant{ref.gvk.kind == "RoleBinding" ? ref.ns : "",
                                             {{kRbacGroup, "v1", kind},
                                              kind == "Role" ? ref.ns : "",
                                              std::string(json::Text(object, "roleRef.name"))}});
    if (const auto role = roles.find(grant.role); role != roles.end()) grant.rules = role->second;
  }
  return grants;
}

}  // namespace

std::vector<std::string> GainedRights(const std::vector<json::Value>& before,
                                      const std::vector<json::Value>& after) {
  const std::vector<Grant> had = GrantsOf(before);
  const auto had_any = [&](const std::string& ns, const auto& gives) {
    return std::ranges::any_of(
        had, [&](const Grant& old) { return (old.ns.empty() || old.ns == ns) && gives(old); });
  };
  VerbsByTarget gained;
  for (const Grant& grant : GrantsOf(after)) {
    if (grant.rules == nullptr) {
      if (had_any(grant.ns, [&](const Grant& old) { return old.role == grant.role; })) continue;
      gained[Target{grant.ns, "", grant.role.gvk.kind, grant.role.name}.ToText()].insert(
          "all that it grants");
      continue;
    }
    for (const json::Value& rule : *grant.rules) {
      for (const Target& target : TargetsOf(rule, grant.ns)) {
        // Every release has an OperatorCondition of another name.
        if (target.resource == "operatorconditions" && !target.name.empty()) continue;
        for (const std::string& verb : json::Texts(rule, "verbs")) {
          const auto allows = [&](const Grant& old) {
            return old.rules != nullptr && std::ranges::any_of(*old.rules, [&](const json::Value& one) {
                     return RuleAllows(one, verb, target);
                   });
          };
          if (!had_any(grant.ns, allows)) gained[target.ToText()].insert(verb);
        }
      }
    }
  }
  return ToLines(gained);
}

std::vector<std::string> MissingRights(const std::vector<json::Value>& objects, const RightsSource& source) {
  const auto may_in = [&](const std::string& ns, std::string_view verb, const Target& target) {
    const json::Value& review = source.rules(ns);
    // An authoriser that cannot list its rules may allow anything; the API server will say if it does not.
    return json::Flag(review, "incomplete") ||
           std::ranges::any_of(json::Items(review, target.is_url ? "nonResourceRules" : "resourceRules"),
                               [&](const json::Value& rule) { return RuleAllows(rule, verb, target); });
  };
  // Cluster-wide rules often settle it, and then no namespace needs a review.
  const auto may = [&](std::string_view verb, const Target& target) {
    return may_in("", verb, target) || (!target.ns.empty() && may_in(target.ns, verb, target));
  };
  VerbsByTarget missing;
  const auto require = [&](const std::vector<std::string>& verbs, const Target& target) {
    for (const std::string& verb : verbs) {
      if (!may(verb, target)) missing[target.ToText()].insert(verb);
    }
  };
  for (const json::Value& object : objects) {
    const kube::Ref ref = RefOf(object);
    const kube::Resource* resource = source.resource(ref.gvk);
    if (resource == nullptr) continue;
    const Target target = {resource->namespaced ? ref.ns : "", ref.gvk.group, resource->plural, ref.name};
    require({"get", "create", "patch", "delete"}, target);
    const bool is_role = ref.gvk.group == kRbacGroup && ref.gvk.kind.ends_with("Role");
    if (!is_role || (may("escalate", target) && may("bind", target))) continue;
    for (const json::Value& rule : json::Items(object, "rules")) {
      for (const Target& granted : TargetsOf(rule, target.ns)) require(json::Texts(rule, "verbs"), granted);
    }
  }
  return ToLines(missing);
}

}  // namespace chandler::rollout
