#include "services/resolver/solve/formula.h"

#include <algorithm>
#include <map>

#include <absl/time/clock.h>
#include <cadical.hpp>

namespace chandler::solve {
namespace {

constexpr int kSatisfiable = 10;

int Variable(NodeId id) { return id + 1; }

class Deadline final : public CaDiCaL::Terminator {
 public:
  explicit Deadline(absl::Time end) : end_(end) {}
  bool terminate() override { return absl::Now() >= end_; }

 private:
  const absl::Time end_;
};

}  // namespace

Formula::Formula(Graph& graph)
    : deadline_(std::make_unique<Deadline>(graph.problem().deadline)),
      sat_(std::make_unique<CaDiCaL::Solver>()) {
  sat_->set("quiet", 1);
  sat_->set("phase", 0);  // Most bundles are not selected.
  sat_->set("elim", 0);   // Later calls would only have to bring the variables back.
  sat_->connect_terminator(deadline_.get());
  for (NodeId id = 0; id < graph.node_count() && !deadline_->terminate(); ++id) {
    for (const NeedId need : graph.NeedsOf(id)) graph.need(need);
  }
  if (deadline_->terminate()) return;
  last_variable_ = graph.node_count();
  AddRootsAndNeeds(graph);
  AddUniqueness(graph);
}

Formula::~Formula() = default;

int Formula::AddRule(Rule rule) {
  rule.literal = ++last_variable_;
  rules_.push_back(rule);
  return rule.literal;
}

void Formula::AddClause(std::initializer_list<int> literals, std::span<const NodeId> nodes) {
  for (const int literal : literals) sat_->add(literal);
  for (const NodeId id : nodes) sat_->add(Variable(id));
  sat_->add(0);
}

void Formula::AddRootsAndNeeds(Graph& graph) {
  const std::vector<Root>& roots = graph.problem().roots;
  for (size_t root = 0; root < roots.size(); ++root) {
    const int rule = AddRule({Rule::Kind::kRoot, static_cast<int>(root)});
    if (roots[root].kind != Root::Kind::kReserved) AddClause({-rule}, graph.OptionsOf(root));
  }
  std::vector<int> needed(graph.need_count());  // For each need, "a selected bundle has it".
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    if (const std::optional<size_t> root = graph.node(id).barred_by)
      AddClause({-rules_[*root].literal, -Variable(id)});
    for (const NeedId need : graph.NeedsOf(id)) {
      if (needed[need] == 0) {
        needed[need] = ++last_variable_;
        AddClause({-AddRule({Rule::Kind::kNeed, need}), -needed[need]}, graph.need(need).passers);
      }
      AddClause({-Variable(id), needed[need]});
    }
  }
}

// A ladder, which takes clauses in proportion to the bundles.
void Formula::AddAtMostOneGroup(const Rule& rule, const Groups& groups) {
  if (groups.size() < 2) return;
  const int on = AddRule(rule);
  int earlier = 0;  // "A bundle of an earlier group is selected".
  for (const std::vector<NodeId>& group : groups) {
    const int so_far = ++last_variable_;
    if (earlier != 0) AddClause({-earlier, so_far});
    for (const NodeId id : group) {
      AddClause({-Variable(id), so_far});
      if (earlier != 0) AddClause({-on, -Variable(id), -earlier});
    }
    earlier = so_far;
  }
}

void Formula::AddUniqueness(const Graph& graph) {
  std::map<std::string_view, Groups> packages;
  std::map<catalog::Gvk, std::map<std::string_view, std::vector<NodeId>>> apis;
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const Node& node = graph.node(id);
    packages[node.bundle().package].push_back({id});
    for (const catalog::Api* api : node.bundle().provides)
      apis[api->gvk][node.option.vetted ? std::string_view() : node.bundle().package].push_back(id);
  }
  for (const auto& [package, groups] : packages)
    AddAtMostOneGroup({.kind = Rule::Kind::kOnePerPackage, .package = package}, groups);
  for (auto& [api, providers] : apis) {
    Groups groups;
    for (auto& provider : providers) groups.push_back(std::move(provider.second));
    AddAtMostOneGroup({.kind = Rule::Kind::kOneProvider, .api = api}, groups);
  }
}

absl::StatusOr<bool> Formula::Solve() {
  const int verdict = deadline_->terminate() ? 0 : sat_->solve();
  if (verdict != 0) return verdict == kSatisfiable;
  return absl::DeadlineExceededError(
      "solving the dependencies took longer than its time limit; narrow the requests' versions or channels, "
      "or select fewer catalogs");
}

absl::StatusOr<bool> Formula::Refute(std::vector<Rule>& rules) {
  for (const Rule& rule : rules) sat_->assume(rule.literal);
  ASSIGN_OR_RETURN(const bool holds, Solve());
  if (!holds) std::erase_if(rules, [&](const Rule& rule) { return !sat_->failed(rule.literal); });
  return !holds;
}

absl::StatusOr<std::vector<Rule>> Formula::FindConflict() {
  std::vector<Rule> core = rules_;
  ASSIGN_OR_RETURN(const bool refuted, Refute(core));
  if (!refuted) {
    for (const Rule& rule : rules_) AddClause({rule.literal});
    return std::vector<Rule>();
  }
  // Something missing is easier to understand than a clash, and a clash of versions than one of APIs.
  for (const Rule::Kind last : {Rule::Kind::kNeed, Rule::Kind::kOnePerPackage}) {
    if (core.back().kind <= last) break;
    std::vector<Rule> simpler(rules_.begin(), std::ranges::upper_bound(rules_, last, {}, &Rule::kind));
    ASSIGN_OR_RETURN(const bool suffices, Refute(simpler));
    if (suffices) core = std::move(simpler);
  }
  // The last `essential` rules are known to be in every conflict within `core`.
  for (size_t essential = 0; essential < core.size();) {
    std::vector<Rule> fewer = core;
    fewer.erase(fewer.end() - static_cast<ptrdiff_t>(essential) - 1);
    ASSIGN_OR_RETURN(const bool suffices, Refute(fewer));
    if (suffices) {
      core = std::move(fewer);
    } else {
      ++essential;
    }
  }
  return core;
}

absl::Status Formula::RuleOutFirstBad(std::span<const NodeId> picks) {
  std::optional<NodeId> bad;
  while (true) {
    for (const NodeId id : picks) sat_->assume(Variable(id));
    ASSIGN_OR_RETURN(const bool holds, Solve());
    if (holds) break;
    while (!picks.empty() && !sat_->failed(Variable(picks.back()))) picks = picks.first(picks.size() - 1);
    if (picks.empty()) return absl::InternalError("the solver lost its solution");
    bad = picks.back();
    picks = picks.first(picks.size() - 1);
  }
  if (!bad) return absl::InternalError("the solver accepts choices that lead nowhere");
  for (const NodeId id : picks) AddClause({Variable(id)});
  AddClause({-Variable(*bad)});
  return absl::OkStatus();
}

bool Formula::IsRuledOut(NodeId id) const { return sat_->fixed(Variable(id)) < 0; }

}  // namespace chandler::solve
