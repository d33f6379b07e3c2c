#pragma once

#include <memory>
#include <span>
#include <vector>

#include "services/resolver/solve/graph.h"

namespace CaDiCaL {  // NOLINT(readability-identifier-naming)
class Solver;
class Terminator;
}  // namespace CaDiCaL

// Not for use outside this folder.
namespace chandler::solve {

// A group of clauses that a conflict can name.
struct Rule {
  enum class Kind { kRoot, kNeed, kOnePerPackage, kOneProvider };

  Kind kind = Kind::kRoot;
  int index = 0;  // Of the root or the need.
  std::string_view package;
  catalog::Gvk api;
  int literal = 0;  // Switches its clauses on.
};

// All that a problem can reach, as clauses. Every error is that of the problem's deadline.
class Formula {
 public:
  explicit Formula(Graph& graph);
  ~Formula();

  // Call it first, and once. Rules that cannot all hold, none of them spare; or none if there is a solution.
  absl::StatusOr<std::vector<Rule>> FindConflict();

  // `picks` are choices, in their order, that lead to no solution. Fixes the longest beginning of them that
  // does, and rules out the choice that follows.
  absl::Status RuleOutFirstBad(std::span<const NodeId> picks);

  bool IsRuledOut(NodeId id) const;

 private:
  using Groups = std::vector<std::vector<NodeId>>;

  int AddRule(Rule rule);
  void AddClause(std::initializer_list<int> literals, std::span<const NodeId> nodes = {});
  void AddAtMostOneGroup(const Rule& rule, const Groups& groups);
  void AddRootsAndNeeds(Graph& graph);
  void AddUniqueness(const Graph& graph);

  absl::StatusOr<bool> Solve();
  // If `rules` cannot all hold, leaves only those that the proof used and returns true.
  absl::StatusOr<bool> Refute(std::vector<Rule>& rules);

  std::unique_ptr<CaDiCaL::Terminator> deadline_;
  std::unique_ptr<CaDiCaL::Solver> sat_;
  int last_variable_ = 0;
  std::vector<Rule> rules_;  // By kind.
};

// The rules of a conflict as a tree, from the roots along their needs to the clashes.
Conflict ToConflict(Graph& graph, std::span<const Rule> rules);

}  // namespace chandler::solve
