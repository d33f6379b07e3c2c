#include "services/resolver/solve/search.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "services/resolver/solve/formula.h"

namespace chandler::solve {
namespace {

// One pass through the choices, first in and first out, that takes the best bundle that fits and never goes
// back. If it gets through, no solution is preferred to its own.
class Descent {
 public:
  // `formula` may be null.
  Descent(Graph& graph, const Formula* formula) : graph_(graph), formula_(formula) {}

  // False at a dead end.
  bool Run() {
    const std::vector<Root>& roots = graph_.problem().roots;
    for (size_t root = 0; root < roots.size(); ++root) {
      if (roots[root].kind != Root::Kind::kReserved && !Choose(graph_.OptionsOf(root), nullptr)) return false;
    }
    while (providers_.size() < picks_.size()) {
      const NodeId id = picks_[providers_.size()];
      std::vector<size_t>& providers = providers_.emplace_back();
      for (const NeedId need : graph_.NeedsOf(id)) {
        const std::optional<size_t> pick = Choose(graph_.need(need).passers, graph_.node(id).option.catalog);
        if (!pick) return false;
        providers.push_back(*pick);
      }
    }
    return true;
  }

  std::span<const NodeId> picks() const { return picks_; }

  // After a run that got through.
  std::vector<Pick> DependenciesFirst() {
    const std::vector<size_t> order = PostOrder();
    std::vector<size_t> position(order.size());
    for (size_t i = 0; i < order.size(); ++i) position[order[i]] = i;
    std::vector<Pick> result;
    result.reserve(order.size());
    for (const size_t pick : order) {
      const Node& node = graph_.node(picks_[pick]);
      Pick& added = result.emplace_back(Pick{node.option, node.root});
      const std::span<const NeedId> needs = graph_.NeedsOf(picks_[pick]);
      for (size_t i = 0; i < needs.size(); ++i)
        added.needs.push_back({graph_.need(needs[i]).requirement, position[providers_[pick][i]]});
    }
    return result;
  }

 private:
  // The index of the pick among `options`, made if need be. Those of `home` come before other catalogs'.
  std::optional<size_t> Choose(std::span<const NodeId> options, const select::Catalog* home) {
    for (const NodeId id : options) {
      if (const auto picked = pick_of_.find(id); picked != pick_of_.end()) return picked->second;
    }
    for (const bool near : {true, false}) {
      for (const NodeId id : options) {
        const Node& node = graph_.node(id);
        if ((node.root || node.option.catalog == home) == near && Fits(id)) return Take(id);
      }
    }
    return std::nullopt;
  }

  bool Fits(NodeId id) const {
    const Node& node = graph_.node(id);
    if (node.barred_by || packages_.contains(node.bundle().package)) return false;
    if (formula_ != nullptr && formula_->IsRuledOut(id)) return false;
    return std::ranges::all_of(node.bundle().provides, [&](const catalog::Api* api) {
      const auto taken = is_vetted_by_api_.find(api->gvk);
      return taken == is_vetted_by_api_.end() || (taken->second && node.option.vetted);
    });
  }

  size_t Take(NodeId id) {
    const Node& node = graph_.node(id);
    packages_.insert(node.bundle().package);
    for (const catalog::Api* api : node.bundle().provides)
      is_vetted_by_api_.emplace(api->gvk, node.option.vetted);
    pick_of_[id] = picks_.size();
    picks_.push_back(id);
    return picks_.size() - 1;
  }

  std::vector<size_t> PostOrder() const {
    std::vector<size_t> order;
    std::vector<bool> entered(picks_.size());
    std::vector<std::pair<size_t, size_t>> stack;  // A pick, and how many of its providers are done.
    const auto enter = [&](size_t pick) {
      if (!entered[pick]) stack.emplace_back(pick, 0);
      entered[pick] = true;
    };
    for (size_t start = 0; start < picks_.size(); ++start) {
      for (enter(start); !stack.empty();) {
        auto& [pick, done] = stack.back();
        if (done < providers_[pick].size()) {
          enter(providers_[pick][done++]);
        } else {
          order.push_back(pick);
          stack.pop_back();
        }
      }
    }
    return order;
  }

  Graph& graph_;
  const Formula* formula_;
  std::vector<NodeId> picks_;                   // In the order they were made.
  std::vector<std::vector<size_t>> providers_;  // For each pick, the picks that meet its needs.
  absl::flat_hash_map<NodeId, size_t> pick_of_;
  absl::flat_hash_set<std::string_view> packages_;
  absl::flat_hash_map<catalog::Gvk, bool> is_vetted_by_api_;
};

// A dependency must not come from a catalog only because a better one cannot be read.
absl::Status CheckUnreadable(const Problem& problem, std::span<const Pick> picks) {
  for (const Pick& pick : picks) {
    for (const Pick::Link& link : pick.needs) {
      const Pick& provider = picks[link.provider];
      const select::Catalog* used = provider.option.catalog;
      if (provider.root || used == pick.option.catalog) continue;
      for (const select::Catalog* other : problem.catalogs) {
        if (std::tie(other->priority, used->name) <= std::tie(used->priority, other->name)) continue;
        const catalog::Package* package =
            other->snapshot == nullptr ? nullptr : other->snapshot->Find(provider.option.bundle->package);
        if (other->snapshot != nullptr && (package == nullptr || !package->error)) continue;
        return absl::UnavailableError(fmt::format(
            "{} needs {}, and catalog {} could change the choice but {}; repair it, or leave it out with a "
            "selector",
            ReleaseText(*pick.option.bundle), link.requirement.ToText(), Quote(other->name),
            package == nullptr ? "has no content yet" : "has a fault at " + package->error->ToText()));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Outcome> Search(const Problem& problem) {
  Graph graph(problem);
  std::unique_ptr<Formula> formula;
  while (true) {
    Descent descent(graph, formula.get());
    if (descent.Run()) {
      Outcome outcome{.picks = descent.DependenciesFirst(), .used_sat = formula != nullptr};
      RETURN_IF_ERROR(CheckUnreadable(problem, outcome.picks));
      return outcome;
    }
    if (formula == nullptr) {
      formula = std::make_unique<Formula>(graph);
      ASSIGN_OR_RETURN(const std::vector<Rule> rules, formula->FindConflict());
      if (!rules.empty()) return Outcome{.conflict = ToConflict(graph, rules), .used_sat = true};
    }
    RETURN_IF_ERROR(formula->RuleOutFirstBad(descent.picks()));
  }
}

std::vector<const select::Catalog*> SelectedCatalogs(const select::CatalogList& catalogs,
                                                     const selector::Selector& selector) {
  std::vector<const select::Catalog*> selected;
  for (const select::Catalog& one : catalogs.catalogs()) {
    if (selector.Matches(one.labels)) selected.push_back(&one);
  }
  return selected;
}

}  // namespace chandler::solve
