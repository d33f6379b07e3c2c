#include <algorithm>
#include <map>
#include <set>

#include "services/resolver/solve/members.h"

namespace chandler::solve {
namespace {

// Those of `all` that would lose something they need without `provider`.
std::vector<const Member*> DirectDependents(const Member& provider, std::vector<const Member*> all) {
  std::erase(all, &provider);
  const auto is_lost = [&](const Requirement& requirement) {
    return std::ranges::any_of(HeldBy(provider),
                               [&](const Held* held) { return requirement.PassedBy(held->bundle()); }) &&
           !IsFirmlyMet(requirement, all);
  };
  std::vector<const Member*> dependents;
  for (const Member* member : all) {
    if (std::ranges::any_of(HeldBy(*member), [&](const Held* held) {
          return std::ranges::any_of(held->requirements(), is_lost);
        }))
      dependents.push_back(member);
  }
  return dependents;
}

}  // namespace

std::vector<std::string> DependentsOf(const Member& self, Members others) {
  std::vector<const Member*> all(others.begin(), others.end());
  all.push_back(&self);
  std::map<const Member*, std::vector<const Member*>> dependents;  // Of self, and of those leaving above it.
  for (std::vector<const Member*> queue = {&self}; !queue.empty();) {
    const Member* member = queue.back();
    queue.pop_back();
    if (dependents.contains(member)) continue;
    for (const Member* dependent : dependents[member] = DirectDependents(*member, all)) {
      if (dependent->leaving) queue.push_back(dependent);
    }
  }
  std::set<const Member*> cycle = {&self};
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [member, its_dependents] : dependents) {
      grew |= std::ranges::any_of(its_dependents, [&](const Member* one) { return cycle.contains(one); }) &&
              cycle.insert(member).second;
    }
  }
  // A cycle goes as one, so whoever needs a part of it needs self.
  std::set<std::string> keys;
  for (const Member* member : cycle) {
    for (const Member* dependent : dependents[member]) {
      if (!cycle.contains(dependent)) keys.insert(dependent->key);
    }
  }
  return {keys.begin(), keys.end()};
}

bool IsNeeded(const Member& self, Members others, const select::CatalogList& catalogs) {
  if (!DependentsOf(self, others).empty()) return true;
  const select::Decision decision = select::Resolve(self.request, catalogs);
  std::vector<const catalog::Bundle*> bundles = decision.candidates;
  for (const Held* held : HeldBy(self)) bundles.push_back(&held->bundle());
  return Neighbourhood(self, others, catalogs).WishOfOthers(bundles, decision.catalog).bundle != nullptr;
}

}  // namespace chandler::solve
