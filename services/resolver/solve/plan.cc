#include "services/resolver/solve/plan.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "services/resolver/solve/members.h"

namespace chandler::solve {
namespace {

using Solution = Neighbourhood::Solution;

// What stands between a solution and self's part in it.
class Readiness {
 public:
  Readiness(const Member& self, Members others, const Solution& solution)
      : others_(others), solution_(solution), picks_(solution.outcome.picks) {
    own_ = std::ranges::find(picks_, &self, [&](const Pick& pick) { return solution.MemberOf(pick); }) -
           picks_.begin();
    Explore();
  }

  const catalog::Bundle& bundle() const { return *picks_[own_].option.bundle; }

  // Empty if self can go ahead. Members of a cycle do so together, once all else that they need is there.
  std::vector<std::string> Waits() const {
    const absl::flat_hash_set<size_t> cycle = Cycle();
    std::vector<std::string> waits;
    for (const Edge& edge : edges_) {
      if (!cycle.contains(edge.from) || cycle.contains(edge.to)) continue;
      const Member* member = solution_.MemberOf(picks_[edge.to]);
      const catalog::Bundle& provider = *picks_[edge.to].option.bundle;
      waits.push_back(fmt::format(
          "{} needs {}, {}", ReleaseText(*picks_[edge.from].option.bundle), edge.requirement->ToText(),
          member == nullptr
              ? "which no installed extension provides"
              : fmt::format("and waits for {} to install {}", Escaped(member->key), ReleaseText(provider))));
    }
    return waits;
  }

  std::vector<Addition> Additions() const {
    std::vector<Addition> additions;
    for (const Pick& pick : picks_) {
      const Option& option = pick.option;
      if (!pick.root)
        additions.push_back({std::string(option.bundle->package), std::string(option.channel), option.catalog,
                             option.bundle});
    }
    return additions;
  }

 private:
  // A need that no installed bundle meets firmly.
  struct Edge {
    size_t from = 0;
    size_t to = 0;
    const Requirement* requirement = nullptr;
  };

  void Explore() {
    std::vector<size_t> queue = {own_};
    absl::flat_hash_set<size_t> seen = {own_};
    for (size_t next = 0; next < queue.size(); ++next) {
      const size_t from = queue[next];
      const auto follow = [&](const Requirement& requirement, size_t to) {
        if (to == picks_.size() || IsFirmlyMet(requirement, others_)) return;
        edges_.push_back({from, to, &requirement});
        if (seen.insert(to).second) queue.push_back(to);
      };
      for (const Pick::Link& link : picks_[from].needs) follow(link.requirement, link.provider);
      const Member* member = solution_.MemberOf(picks_[from]);
      if (from == own_ || member == nullptr || member->rolling_out == nullptr) continue;
      // The solver takes a bundle that is rolling out as it is, and so does not link it.
      for (const Requirement& requirement : member->rolling_out->requirements()) {
        const auto passes = [&](const Pick& pick) { return requirement.PassedBy(*pick.option.bundle); };
        follow(requirement,
               passes(picks_[own_]) ? own_ : std::ranges::find_if(picks_, passes) - picks_.begin());
      }
    }
  }

  // Self, and the members that it needs and that need it.
  absl::flat_hash_set<size_t> Cycle() const {
    absl::flat_hash_set<size_t> cycle = {own_};
    for (bool grew = true; grew;) {
      grew = false;
      for (const Edge& edge : edges_)
        grew |= picks_[edge.from].root && cycle.contains(edge.to) && cycle.insert(edge.from).second;
    }
    return cycle;
  }

  const Members others_;
  const Solution& solution_;
  const std::vector<Pick>& picks_;
  size_t own_ = 0;
  std::vector<Edge> edges_;
};

std::string WordWaits(std::span<const std::string> waits, std::span<const Addition> additions, bool adds) {
  constexpr size_t kMaxWaits = kMaxConflictLines - 2;
  std::string text;
  for (const std::string& wait : waits.first(std::min(waits.size(), kMaxWaits)))
    text += fmt::format("{}{}.", text.empty() ? "" : "\n", wait);
  if (waits.size() > kMaxWaits)
    text += fmt::format("\nThere are {} more such needs.", waits.size() - kMaxWaits);
  if (additions.empty()) return text;
  text += adds ? "\nAdding" : "\nAdd an extension for";
  for (const Addition& addition : additions) {
    text += fmt::format("{} package {} (version {} in channel {} of catalog {})",
                        &addition == additions.data() ? "" : ",", Escaped(addition.package),
                        Escaped(Release(*addition.bundle).version), Escaped(addition.channel),
                        Escaped(addition.catalog->name));
  }
  return text + (adds ? "." : ", or set the annotation chandler.dev/dependencies: Install.");
}

class Planner {
 public:
  Planner(const Member& self, Members others, const select::CatalogList& catalogs, Plan& plan)
      : self_(self),
        others_(others),
        neighbourhood_(self, others, catalogs),
        plan_(plan),
        candidates_(Vet(self, others, plan.decision, catalogs)) {
    for (const Candidate& candidate : candidates_) {
      if (candidate.veto.empty()) allowed_.push_back(candidate.bundle);
    }
  }

  void Run() {
    Blame(candidates_.front().veto);
    if (!allowed_.empty()) {
      FollowWishes();
      if (IsReady(*allowed_.front())) {
        plan_.target = allowed_.front();
      } else {
        SolveNeeds();
      }
    }
    if (plan_.target == nullptr) {
      plan_.obstacle = std::move(reasons_);
    } else if (plan_.target != plan_.decision.winner()) {
      plan_.held_back = std::move(reasons_);
    }
  }

 private:
  void Blame(std::string_view reason) {
    if (!reason.empty()) reasons_ += fmt::format("{}{}", reasons_.empty() ? "" : "\n", reason);
  }

  bool IsReady(const catalog::Bundle& bundle) const {
    return Holds(self_, bundle) ||
           std::ranges::all_of(RequirementsOf(bundle), [&](const Requirement& requirement) {
             return IsFirmlyMet(requirement, others_);
           });
  }

  // Puts first the bundle that suits those who wait for self.
  void FollowWishes() {
    if (allowed_.size() == 1 || Holds(self_, *allowed_.front())) return;
    const Neighbourhood::Wish wish = neighbourhood_.WishOfOthers(allowed_, plan_.decision.catalog);
    if (wish.bundle == nullptr || wish.bundle == allowed_.front()) return;
    Blame(fmt::format("{} is passed over for {}, which suits the needs of {}.",
                      ReleaseText(*allowed_.front()), ReleaseText(*wish.bundle), ListText(wish.keys)));
    const auto wished = std::ranges::find(allowed_, wish.bundle);
    std::rotate(allowed_.begin(), wished, wished + 1);
  }

  // Nullopt, with the reason blamed, if none of `bundles` can be had.
  std::optional<Solution> Attempt(std::span<const catalog::Bundle* const> bundles) {
    absl::StatusOr<Solution> solution = neighbourhood_.SolveForSelf(bundles, plan_.decision.catalog);
    if (!solution.ok()) {
      Blame(Message(solution.status()));
    } else if (const std::optional<Conflict>& conflict = solution->outcome.conflict) {
      Blame(Explain(*conflict));
    } else {
      return *std::move(solution);
    }
    return std::nullopt;
  }

  void SolveNeeds() {
    if (const std::optional<Solution> solution = Attempt(allowed_)) {
      const Readiness readiness(self_, others_, *solution);
      const std::vector<std::string> waits = readiness.Waits();
      if (waits.empty()) {
        plan_.target = &readiness.bundle();
        if (plan_.target != allowed_.front() && reasons_.empty()) Attempt(std::span(allowed_).first(1));
        return;
      }
      std::vector<Addition> additions = readiness.Additions();
      Blame(WordWaits(waits, additions, self_.adds_dependencies));
      plan_.waits = additions.empty() || self_.adds_dependencies;
      if (self_.adds_dependencies) plan_.additions = std::move(additions);
    }
    // A first install holds out for its best bundle. An upgrade takes what it can get, unless a wait will do.
    if (self_.installed == nullptr) return;
    const auto stopgap = std::ranges::find_if(allowed_, [&](const catalog::Bundle* bundle) {
      return plan_.waits ? Holds(self_, *bundle) : IsReady(*bundle);
    });
    if (stopgap != allowed_.end()) plan_.target = *stopgap;
  }

  const Member& self_;
  const Members others_;
  Neighbourhood neighbourhood_;
  Plan& plan_;
  const std::vector<Candidate> candidates_;
  std::vector<const catalog::Bundle*> allowed_;
  std::string reasons_;  // Why the best candidate is not the target.
};

Plan PlanAmong(select::Decision decision, const Member& self, Members others,
               const select::CatalogList& catalogs) {
  Plan plan{.decision = std::move(decision)};
  if (plan.decision.candidates.empty()) return plan;
  if (Holds(self, *plan.decision.winner())) {
    plan.target = plan.decision.winner();
  } else {
    Planner(self, others, catalogs, plan).Run();
  }
  return plan;
}

// Why self cannot go back to its retained bundle, or "". Nothing is added or upgraded for it.
std::string RollbackVeto(const Member& self, Members others, const select::CatalogList& catalogs) {
  if (self.retained == nullptr || Holds(self, self.retained->bundle())) return "";
  for (Candidate& candidate : Vet(self, others, {.candidates = {&self.retained->bundle()}}, catalogs)) {
    if (!candidate.veto.empty()) return std::move(candidate.veto);
  }
  std::vector<std::string> unmet;
  for (const Requirement& requirement : self.retained->requirements()) {
    if (!IsFirmlyMet(requirement, others)) unmet.push_back(requirement.ToText());
  }
  return unmet.empty()
             ? ""
             : fmt::format("it needs {}, which no installed extension provides.", fmt::join(unmet, " and "));
}

}  // namespace

std::vector<Provision> ProvisionsOf(const catalog::Bundle& bundle, Members others) {
  std::vector<Provision> needs;
  for (const Requirement& requirement : RequirementsOf(bundle)) {
    const auto provider = std::ranges::find_if(
        others, [&](const Member* other) { return IsFirmlyMet(requirement, {&other, 1}); });
    needs.push_back({requirement.ToText(), provider == others.end() ? "" : (*provider)->key});
  }
  return needs;
}

Plan PlanFor(const Member& self, Members others, const select::CatalogList& catalogs) {
  select::Decision decision = select::Resolve(self.request, catalogs);
  if (self.rolls_back)
    return {.decision = std::move(decision), .obstacle = RollbackVeto(self, others, catalogs)};
  Plan free = PlanAmong(std::move(decision), self, others, catalogs);
  if (!self.approved || free.decision.failure) return free;
  const catalog::Bundle* next =
      free.target == nullptr || Holds(self, *free.target) ? free.decision.winner() : free.target;

  select::Decision approved = free.decision;
  std::erase_if(approved.candidates, [&](const catalog::Bundle* bundle) { return !MayTake(self, *bundle); });
  Plan plan = PlanAmong(std::move(approved), self, others, catalogs);
  plan.decision = std::move(free.decision);
  if (!MayTake(self, *next)) plan.unapproved = next;
  return plan;
}

}  // namespace chandler::solve
