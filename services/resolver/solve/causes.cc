#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "services/resolver/solve/formula.h"

namespace chandler::solve {
namespace {

class CauseTree {
 public:
  CauseTree(Graph& graph, std::span<const Rule> rules) : graph_(graph), reached_(graph.node_count()) {
    for (const Rule& rule : rules) {
      if (rule.kind == Rule::Kind::kNeed) unexplained_.insert(rule.index);
      if (rule.kind != Rule::Kind::kRoot || RootOf(rule).kind == Root::Kind::kReserved) continue;
      for (const NodeId id : graph.OptionsOf(rule.index)) reached_[id] = true;
    }
    for (const bool reserved : {false, true}) {
      for (const Rule& rule : rules) {
        if (rule.kind == Rule::Kind::kRoot && (RootOf(rule).kind == Root::Kind::kReserved) == reserved)
          AddRoot(rule);
      }
    }
    for (const Rule& rule : rules) {
      if (rule.kind == Rule::Kind::kOnePerPackage)
        causes_.push_back(
            {Cause::Kind::kOnePerPackage, 0, std::string(rule.package), "", OnOffer(rule.package)});
      if (rule.kind == Rule::Kind::kOneProvider) AddProviders(rule.api);
    }
  }

  std::vector<Cause> Take() { return std::move(causes_); }

 private:
  struct Branch {
    NeedId need = 0;
    size_t depth = 0;
    std::vector<NodeId> holders;
  };

  const Root& RootOf(const Rule& rule) const { return graph_.problem().roots[rule.index]; }

  std::vector<Release> Releases(std::span<const NodeId> nodes) const {
    std::vector<Release> releases;
    for (const NodeId id : nodes) releases.emplace_back(graph_.node(id).bundle());
    return releases;
  }

  std::vector<Release> OnOffer(std::string_view name) const {
    std::vector<Release> releases;
    for (const select::Catalog* from : graph_.problem().catalogs) {
      const catalog::Package* package = from->snapshot == nullptr ? nullptr : from->snapshot->Find(name);
      if (package == nullptr) continue;
      for (const catalog::Bundle& bundle : package->bundles) releases.emplace_back(bundle);
    }
    return releases;
  }

  // Stacks the conflict's needs that `nodes` have and that no earlier branch shows, the best bundle's on top.
  void Branches(std::span<const NodeId> nodes, size_t depth, std::vector<Branch>& stack) {
    std::vector<Branch> branches;
    absl::flat_hash_map<NeedId, size_t> index;
    for (const NodeId id : nodes) {
      for (const NeedId need : graph_.NeedsOf(id)) {
        if (unexplained_.erase(need) > 0) {
          index[need] = branches.size();
          branches.push_back({need, depth});
        }
        if (const auto found = index.find(need); found != index.end())
          branches[found->second].holders.push_back(id);
      }
    }
    stack.insert(stack.end(), branches.rbegin(), branches.rend());
  }

  void AddRoot(const Rule& rule) {
    const Root& root = RootOf(rule);
    // Cause::Kind begins with the kinds of root.
    static_assert(static_cast<int>(Root::Kind::kReserved) == static_cast<int>(Cause::Kind::kReserved));
    causes_.push_back({static_cast<Cause::Kind>(root.kind), 0, std::string(root.package),
                       std::string(root.owner), Releases(graph_.OptionsOf(rule.index))});
    std::vector<Branch> stack;
    Branches(graph_.OptionsOf(rule.index), 1, stack);
    while (!stack.empty()) {
      const Branch branch = std::move(stack.back());
      stack.pop_back();
      const Need& need = graph_.need(branch.need);
      AddNeed(need, branch);
      std::vector<NodeId> fresh;
      for (const NodeId id : need.passers) {
        if (!reached_[id]) fresh.push_back(id);
        reached_[id] = true;
      }
      Branches(fresh, branch.depth + 1, stack);
    }
  }

  void AddNeed(const Need& need, const Branch& branch) {
    const Requirement& requirement = need.requirement;
    const bool is_unusable = requirement.kind == Requirement::Kind::kUnusable;
    Cause& cause =
        causes_.emplace_back(Cause{.kind = is_unusable ? Cause::Kind::kUnusable : Cause::Kind::kNeeds,
                                   .depth = branch.depth,
                                   .subject = requirement.ToText(),
                                   .bundles = Releases(branch.holders),
                                   .offers = Releases(need.passers),
                                   .message = requirement.message});
    if (is_unusable || !need.passers.empty()) return;
    const std::vector<const Requirement*> terms = requirement.PositiveTerms();
    const auto is_on_offer = [&](const Requirement* term) { return !graph_.Matches(*term).empty(); };
    cause.lack = Cause::Lack::kNoProvider;
    if (!need.withheld.empty()) {
      cause.lack = Cause::Lack::kWithheld;
      for (const catalog::Bundle* bundle : need.withheld) cause.offers.emplace_back(*bundle);
    } else if (terms.empty()) {
      cause.lack = Cause::Lack::kOnlyNegative;
    } else if (requirement.kind == Requirement::Kind::kPackage) {
      cause.offers = OnOffer(requirement.name);
      if (!cause.offers.empty()) cause.lack = Cause::Lack::kOtherVersions;
    } else if (terms.size() > 1 && std::ranges::all_of(terms, is_on_offer)) {
      cause.lack = Cause::Lack::kSplit;
    }
  }

  void AddProviders(const catalog::Gvk& gvk) {
    Cause& cause = causes_.emplace_back(Cause{Cause::Kind::kOneProvider, 0, ApiText(gvk)});
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      const catalog::Bundle& bundle = graph_.node(id).bundle();
      if (reached_[id] && Provides(bundle, gvk)) cause.bundles.emplace_back(bundle);
    }
  }

  Graph& graph_;
  std::vector<bool> reached_;
  absl::flat_hash_set<NeedId> unexplained_;
  std::vector<Cause> causes_;
};

}  // namespace

Conflict ToConflict(Graph& graph, std::span<const Rule> rules) {
  Conflict conflict{CauseTree(graph, rules).Take()};
  for (const select::Catalog* from : graph.problem().catalogs) {
    if (from->snapshot == nullptr) conflict.unreadable.push_back(from->name);
  }
  return conflict;
}

}  // namespace chandler::solve
