#pragma once

#include <deque>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "services/resolver/solve/search.h"

// Not for use outside this folder.
namespace chandler::solve {

using NodeId = int;
using NeedId = int;

// A bundle of one catalog, or an installed one.
struct Node {
  Option option;
  std::optional<size_t> root;       // The first that has it as an option.
  std::optional<size_t> barred_by;  // A root that reserves its package for other bundles.
  std::optional<std::vector<NeedId>> needs;

  const catalog::Bundle& bundle() const { return *option.bundle; }
};

// A requirement, shared by all bundles that declare it in the same words.
struct Need {
  Requirement requirement;
  bool listed = false;                           // Whether the fields below are filled in.
  std::vector<NodeId> passers;                   // Roots' options, then the catalogs' offers, best first.
  std::vector<const catalog::Bundle*> withheld;  // They pass, but are not offered as dependencies.
};

// The bundles and requirements of a problem, read from the catalogs as they are asked for. References stay
// valid while it grows.
class Graph {
 public:
  explicit Graph(const Problem& problem);

  const Problem& problem() const { return problem_; }
  int node_count() const { return static_cast<int>(nodes_.size()); }
  int need_count() const { return static_cast<int>(needs_.size()); }
  const Node& node(NodeId id) const { return nodes_[id]; }
  std::span<const NodeId> OptionsOf(size_t root) const { return root_options_[root]; }

  // In the order of its properties, without those that it passes itself.
  std::span<const NeedId> NeedsOf(NodeId id);

  const Need& need(NeedId id);

  // Every bundle in the catalogs that passes a package, API or label term.
  std::vector<Option> Matches(const Requirement& term) const;

 private:
  // Where a dependency is offered: in the default channel if it is there, or else in the first by name.
  struct Place {
    const catalog::Channel* channel = nullptr;  // Null if it is not offered.
    bool in_default = false;
    size_t depth = 0;  // The steps from the channel's head.
  };

  NodeId Intern(const Option& option);
  Place PlaceOf(const Option& option);
  void ListRootOptions(Need& need) const;
  void ListOffers(Need& need);

  const Problem& problem_;
  std::deque<Node> nodes_;
  std::deque<Need> needs_;
  std::vector<std::vector<NodeId>> root_options_;
  NodeId root_node_count_ = 0;  // The roots' options are the first nodes.
  absl::flat_hash_map<std::string_view, size_t> reserved_;
  absl::flat_hash_map<std::pair<const select::Catalog*, const catalog::Bundle*>, NodeId> node_ids_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, NeedId> need_ids_;
  absl::flat_hash_map<const catalog::Package*, std::vector<Place>> places_;  // In the order of its bundles.
};

}  // namespace chandler::solve
