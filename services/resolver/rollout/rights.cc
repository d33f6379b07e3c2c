#include "services/resolver/rollout/rights.h"

#include <set>

#include "services/resolver/rollout/inventory.h"

namespace chandler::rollout {
namespace {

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

}  // namespace

std::vector<std::string> MissingRights(const std::vector<json::Value>& objects, const RightsSource& source) {
  const auto may = [&](std::string_view verb, const Target& target) {
    const json::Value& review = source.rules(target.ns);
    // An authoriser that cannot list its rules may allow anything; the API server will say if it does not.
    return json::Flag(review, "incomplete") ||
           std::ranges::any_of(json::Items(review, target.is_url ? "nonResourceRules" : "resourceRules"),
                               [&](const json::Value& rule) { return RuleAllows(rule, verb, target); });
  };
  std::map<std::string, std::set<std::string>> missing;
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
    const bool is_role = ref.gvk.group == "rbac.authorization.k8s.io" && ref.gvk.kind.ends_with("Role");
    if (!is_role || (may("escalate", target) && may("bind", target))) continue;
    for (const json::Value& rule : json::Items(object, "rules")) {
      for (const Target& granted : TargetsOf(rule, target.ns)) require(json::Texts(rule, "verbs"), granted);
    }
  }
  std::vector<std::string> lines;
  lines.reserve(missing.size());
  for (const auto& [target, verbs] : missing)
    lines.push_back(fmt::format("{}: {}", target, fmt::join(verbs, ", ")));
  return lines;
}

}  // namespace chandler::rollout
