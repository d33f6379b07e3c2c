#include "services/resolver/solve/members.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>
#include <absl/time/clock.h>

#include "services/resolver/solve/solve.h"

namespace chandler::solve {
namespace {

// For all wishes together, and short: a member whose needs are too hard to solve must not stall the others.
constexpr absl::Duration kWishTimeLimit = absl::Seconds(1);

bool ByAge(const Member* a, const Member* b) { return IsOlder(*a, *b); }

// Cheaper than a decision, which most members are thus spared.
bool MayHaveDependencies(const Member& member, const select::CatalogList& catalogs) {
  return std::ranges::any_of(catalogs.catalogs(), [&](const select::Catalog& from) {
    const catalog::Package* package =
        from.snapshot == nullptr ? nullptr : from.snapshot->Find(member.request.package);
    return package != nullptr && std::ranges::any_of(package->bundles, [](const catalog::Bundle& bundle) {
             return !bundle.DependencyType().empty();
           });
  });
}

Option OptionOf(const Member& member, const catalog::Bundle& bundle, const select::Catalog* from) {
  const bool is_held = Holds(member, bundle);
  return {.bundle = &bundle, .catalog = from, .settled = is_held, .vetted = is_held};
}

}  // namespace

absl::InlinedVector<const Held*, 2> HeldBy(const Member& member) {
  absl::InlinedVector<const Held*, 2> held;
  if (member.installed != nullptr) held.push_back(member.installed.get());
  if (member.rolling_out != nullptr) held.push_back(member.rolling_out.get());
  return held;
}

bool Holds(const Member& member, const catalog::Bundle& bundle) {
  return std::ranges::any_of(HeldBy(member), [&](const Held* held) {
    return held->bundle().name == bundle.name && held->bundle().package == bundle.package;
  });
}

std::string_view ApprovalName(const select::Request& request, const catalog::Bundle& bundle) {
  const bool is_same_version =
      request.installed && bundle.version && bundle.version->text == request.installed->version;
  return is_same_version || !bundle.version ? bundle.name : bundle.version->text;
}

bool MayTake(const Member& member, const catalog::Bundle& bundle) {
  if (Holds(member, bundle)) return true;
  return !member.rolls_back && (!member.approved || *member.approved == bundle.name ||
                                *member.approved == ApprovalName(member.request, bundle));
}

bool IsOlder(const Member& a, const Member& b) {
  return a.created != b.created ? a.created < b.created : a.key < b.key;
}

bool IsFirmlyMet(const Requirement& requirement, Members members) {
  return std::ranges::any_of(members, [&](const Member* member) {
    return !member->leaving && member->installed != nullptr &&
           requirement.PassedBy(member->installed->bundle()) &&
           (member->rolling_out == nullptr || requirement.PassedBy(member->rolling_out->bundle()));
  });
}

Neighbourhood::Neighbourhood(const Member& self, Members others, const select::CatalogList& catalogs)
    : self_(self), others_(others), catalogs_(catalogs) {}

const select::Decision& Neighbourhood::DecisionOf(const Member& member) {
  const auto [entry, is_new] = decisions_.try_emplace(&member);
  if (is_new) {
    entry->second = select::Resolve(member.request, catalogs_);
    std::erase_if(entry->second.candidates,
                  [&](const catalog::Bundle* bundle) { return !MayTake(member, *bundle); });
  }
  return entry->second;
}

Root Neighbourhood::RequestOf(const Member& member, Root::Kind kind) {
  const select::Decision& decision = DecisionOf(member);
  Root root{kind, member.request.package, member.key};
  for (const catalog::Bundle* bundle : decision.candidates) {
    if (bundle->version) root.options.push_back(OptionOf(member, *bundle, decision.catalog));
  }
  return root;
}

Root Neighbourhood::SelfAs(Root::Kind kind, std::span<const catalog::Bundle* const> bundles,
                           const select::Catalog* from) const {
  Root root{kind, self_.request.package, self_.key};
  for (const catalog::Bundle* bundle : bundles)
    root.options.emplace_back(OptionOf(self_, *bundle, from)).vetted = true;
  return root;
}

absl::StatusOr<Neighbourhood::Solution> Neighbourhood::SolveWith(std::vector<Root> roots,
                                                                 std::vector<const Member*> members,
                                                                 absl::Time deadline) {
  if (by_age_.empty()) {
    by_age_.assign(others_.begin(), others_.end());
    std::ranges::sort(by_age_, ByAge);
  }
  // Each package gets one root: a member that holds it before one that only asks, and then the older.
  absl::flat_hash_set<std::string_view> packages;
  for (const Root& root : roots) packages.insert(root.package);
  for (const Member* other : by_age_) {
    const auto held = HeldBy(*other);
    if (held.empty() || !packages.insert(held.back()->bundle().package).second) continue;
    const catalog::Bundle& bundle = held.back()->bundle();
    roots.push_back({other->leaving ? Root::Kind::kLeaving : Root::Kind::kInstalled,
                     bundle.package,
                     other->key,
                     {OptionOf(*other, bundle, nullptr)}});
    members.push_back(other);
  }
  for (const Member* other : by_age_) {
    if (other->leaving || !HeldBy(*other).empty() || !packages.insert(other->request.package).second)
      continue;
    roots.push_back(RequestOf(*other, Root::Kind::kReserved));
    members.push_back(other);
  }
  RETURN_IF_ERROR(members.front()->request.selector);
  ASSIGN_OR_RETURN(
      Outcome outcome,
      Search({std::move(roots), SelectedCatalogs(catalogs_, *members.front()->request.selector), deadline}));
  return Solution{std::move(outcome), std::move(members)};
}

absl::StatusOr<Neighbourhood::Solution> Neighbourhood::SolveForSelf(
    std::span<const catalog::Bundle* const> bundles, const select::Catalog* from) {
  return SolveWith({SelfAs(Root::Kind::kRequested, bundles, from)}, {&self_}, absl::Now() + kTimeLimit);
}

Neighbourhood::Wish Neighbourhood::WishOfOthers(std::span<const catalog::Bundle* const> bundles,
                                                const select::Catalog* from) {
  std::vector<const Member*> waiting;
  for (const Member* other : others_) {
    if (other->leaving || other->request.package == self_.request.package ||
        !MayHaveDependencies(*other, catalogs_))
      continue;
    const catalog::Bundle* best = DecisionOf(*other).winner();
    if (best != nullptr && !Holds(*other, *best) && !best->DependencyType().empty()) waiting.push_back(other);
  }
  std::ranges::sort(waiting, ByAge);
  const absl::Time deadline = absl::Now() + kWishTimeLimit;

  // What self gets if these members get their way; null if they cannot, or do without it.
  const auto bundle_for = [&](std::vector<const Member*> members) -> const catalog::Bundle* {
    std::vector<Root> roots;
    roots.reserve(members.size() + 1);
    for (const Member* member : members) roots.push_back(RequestOf(*member, Root::Kind::kRequested));
    roots.push_back(SelfAs(Root::Kind::kReserved, bundles, from));
    members.push_back(&self_);
    const absl::StatusOr<Solution> solution = SolveWith(std::move(roots), std::move(members), deadline);
    if (!solution.ok()) return nullptr;
    for (const Pick& pick : solution->outcome.picks) {
      if (solution->MemberOf(pick) == &self_) return pick.option.bundle;
    }
    return nullptr;
  };
  Wish wish;
  std::vector<const Member*> heard;
  for (const Member* member : waiting) {
    const catalog::Bundle* bundle = bundle_for({member});
    if (bundle == nullptr) continue;
    heard.push_back(member);
    if (wish.bundle != nullptr && bundle != wish.bundle) bundle = bundle_for(heard);
    if (bundle == nullptr) {
      heard.pop_back();
    } else {
      wish.bundle = bundle;
      wish.keys.push_back(Escaped(member->key));
    }
  }
  return wish;
}

}  // namespace chandler::solve
