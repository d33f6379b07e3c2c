#pragma once

#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "services/resolver/solve/plan.h"
#include "services/resolver/solve/search.h"

// What the planner's parts share. Not for use outside this folder.
namespace chandler::solve {

// The installed bundle and then the one that is rolling out, as far as there are any.
absl::InlinedVector<const Held*, 2> HeldBy(const Member& member);

bool Holds(const Member& member, const catalog::Bundle& bundle);
// Whether it holds the bundle, or nothing keeps it from moving there.
bool MayTake(const Member& member, const catalog::Bundle& bundle);
bool IsOlder(const Member& a, const Member& b);

// Whether one of them meets it now and will go on doing so.
bool IsFirmlyMet(const Requirement& requirement, Members members);

// A candidate, and what rules it out whatever its own needs.
struct Candidate {
  const catalog::Bundle* bundle = nullptr;
  std::string veto;
};

// The decision's candidates, best first. A bundle that `self` holds has no veto.
std::vector<Candidate> Vet(const Member& self, Members others, const select::Decision& decision,
                           const select::CatalogList& catalogs);

// Puts the members' questions to the solver. A member that holds a bundle keeps it, unless the question is
// about it, and one that holds none has its package reserved.
class Neighbourhood {
 public:
  Neighbourhood(const Member& self, Members others, const select::CatalogList& catalogs);

  struct Solution {
    Outcome outcome;
    std::vector<const Member*> members;  // For each root.

    const Member* MemberOf(const Pick& pick) const { return pick.root ? members[*pick.root] : nullptr; }
  };

  // Self must get one of `bundles`, which are from `from`.
  absl::StatusOr<Solution> SolveForSelf(std::span<const catalog::Bundle* const> bundles,
                                        const select::Catalog* from);

  struct Wish {
    const catalog::Bundle* bundle = nullptr;  // Null if nobody waits for self.
    std::vector<std::string> keys;
  };

  // The best of `bundles` for the members that need self to get their next bundle. Where their needs differ,
  // the older prevails.
  Wish WishOfOthers(std::span<const catalog::Bundle* const> bundles, const select::Catalog* from);

 private:
  const select::Decision& DecisionOf(const Member& member);
  Root RequestOf(const Member& member, Root::Kind kind);
  Root SelfAs(Root::Kind kind, std::span<const catalog::Bundle* const> bundles,
              const select::Catalog* from) const;
  // `roots` are those of `members`, of which the first chooses the catalogs. The other members follow.
  absl::StatusOr<Solution> SolveWith(std::vector<Root> roots, std::vector<const Member*> members,
                                     absl::Time deadline);

  const Member& self_;
  const Members others_;
  const select::CatalogList& catalogs_;
  std::vector<const Member*> by_age_;  // The others, once they are needed.
  absl::flat_hash_map<const Member*, select::Decision> decisions_;
};

}  // namespace chandler::solve
