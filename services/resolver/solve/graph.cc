#include "services/resolver/solve/graph.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>

namespace chandler::solve {
namespace {

// From the head along `replaces`, without skipped entries. Empty unless there is one head and no cycle.
std::vector<const catalog::Bundle*> LineOfReplacements(const catalog::Channel& channel) {
  absl::flat_hash_map<std::string_view, const catalog::Entry*> entries;
  absl::flat_hash_set<std::string_view> replaced;
  absl::flat_hash_set<std::string_view> skipped;
  entries.reserve(channel.entries.size());
  replaced.reserve(channel.entries.size());
  for (const catalog::Entry& entry : channel.entries) {
    if (entry.bundle == nullptr) continue;
    entries[entry.name] = &entry;
    replaced.insert(entry.replaces);
    skipped.insert(entry.skips.begin(), entry.skips.end());
  }
  const catalog::Entry* at = nullptr;
  for (const auto& [name, entry] : entries) {
    if (replaced.contains(name) || skipped.contains(name)) continue;
    if (at != nullptr) return {};
    at = entry;
  }
  std::vector<const catalog::Bundle*> line;
  for (size_t steps = 0; at != nullptr; ++steps) {
    if (steps == entries.size()) return {};
    if (!skipped.contains(at->name)) line.push_back(at->bundle);
    const auto next = entries.find(at->replaces);
    at = next == entries.end() ? nullptr : next->second;
  }
  return line;
}

bool MayBeAdded(const catalog::Bundle& bundle) {
  return bundle.version && std::ranges::find(bundle.properties, "olm.deprecated", &catalog::Property::type) ==
                               bundle.properties.end();
}

}  // namespace

Graph::Graph(const Problem& problem) : problem_(problem), root_options_(problem.roots.size()) {
  for (size_t root = 0; root < problem.roots.size(); ++root) {
    root_options_[root].reserve(problem.roots[root].options.size());
    for (const Option& option : problem.roots[root].options) {
      const NodeId id = Intern(option);
      root_options_[root].push_back(id);
      if (!nodes_[id].root) nodes_[id].root = root;
    }
  }
  root_node_count_ = node_count();
  for (size_t root = 0; root < problem.roots.size(); ++root) {
    if (problem.roots[root].kind == Root::Kind::kReserved)
      reserved_.emplace(problem.roots[root].package, root);
  }
}

NodeId Graph::Intern(const Option& option) {
  const auto [entry, is_new] = node_ids_.try_emplace({option.catalog, option.bundle}, node_count());
  if (is_new) {
    Node& added = nodes_.emplace_back(Node{option});
    if (const auto root = reserved_.find(option.bundle->package); root != reserved_.end())
      added.barred_by = root->second;
  }
  return entry->second;
}

std::span<const NeedId> Graph::NeedsOf(NodeId id) {
  Node& node = nodes_[id];
  if (node.needs) return *node.needs;
  std::vector<NeedId>& needs = node.needs.emplace();
  if (node.option.settled) return needs;
  absl::flat_hash_set<NeedId> seen;
  for (const catalog::Property& property : node.bundle().properties) {
    if (!IsRequirement(property)) continue;
    const auto [entry, is_new] = need_ids_.try_emplace({property.type, property.value}, need_count());
    if (is_new) needs_.push_back({ParseRequirement(property)});
    const Requirement& requirement = needs_[entry->second].requirement;
    if (node.option.catalog == nullptr && requirement.kind == Requirement::Kind::kUnusable) continue;
    if (!requirement.PassedBy(node.bundle()) && seen.insert(entry->second).second)
      needs.push_back(entry->second);
  }
  return needs;
}

const Need& Graph::need(NeedId id) {
  Need& need = needs_[id];
  if (!std::exchange(need.listed, true)) {
    ListRootOptions(need);
    ListOffers(need);
  }
  return need;
}

void Graph::ListRootOptions(Need& need) const {
  const std::vector<const Requirement*> terms = need.requirement.PositiveTerms();
  for (NodeId id = 0; id < root_node_count_; ++id) {
    const Node& one = nodes_[id];
    if (!need.requirement.PassedBy(one.bundle())) continue;
    const Root::Kind kind = problem_.roots[one.root.value_or(0)].kind;
    const auto asks_for_it = [&](const Requirement* term) { return term->PassedBy(one.bundle()); };
    if (kind == Root::Kind::kReserved ? std::ranges::any_of(terms, asks_for_it)
                                      : kind != Root::Kind::kLeaving)
      need.passers.push_back(id);
  }
}

std::vector<Option> Graph::Matches(const Requirement& term) const {
  std::vector<Option> matches;
  for (const select::Catalog* from : problem_.catalogs) {
    if (from->snapshot == nullptr) continue;
    const auto scan = [&](const catalog::Package& package) {
      for (const catalog::Bundle& bundle : package.bundles) {
        if (term.PassedBy(bundle)) matches.push_back({&bundle, from});
      }
    };
    if (term.kind == Requirement::Kind::kApi) {
      for (const catalog::Bundle* bundle : from->snapshot->Providers(term.gvk()))
        matches.push_back({bundle, from});
    } else if (term.kind == Requirement::Kind::kLabel) {
      std::ranges::for_each(from->snapshot->packages(), scan);
    } else if (const catalog::Package* package = from->snapshot->Find(term.name)) {
      scan(*package);
    }
  }
  return matches;
}

Graph::Place Graph::PlaceOf(const Option& option) {
  const catalog::Package& package = *option.catalog->snapshot->Find(option.bundle->package);
  const auto [entry, is_new] = places_.try_emplace(&package, package.bundles.size());
  std::vector<Place>& places = entry->second;
  if (is_new) {
    for (const catalog::Channel& channel : package.channels) {
      const bool is_default = channel.name == package.default_channel;
      size_t depth = 0;
      for (const catalog::Bundle* bundle : LineOfReplacements(channel)) {
        Place& place = places[bundle - package.bundles.data()];
        if ((is_default || place.channel == nullptr) && MayBeAdded(*bundle))
          place = {&channel, is_default, depth};
        ++depth;
      }
    }
  }
  return places[option.bundle - package.bundles.data()];
}

void Graph::ListOffers(Need& need) {
  std::vector<std::pair<Option, Place>> offers;
  absl::flat_hash_set<std::pair<const select::Catalog*, const catalog::Bundle*>> seen;
  for (const Requirement* term : need.requirement.PositiveTerms()) {
    for (Option& match : Matches(*term)) {
      if (!seen.emplace(match.catalog, match.bundle).second || !need.requirement.PassedBy(*match.bundle))
        continue;
      if (const Place place = PlaceOf(match); place.channel == nullptr) {
        need.withheld.push_back(match.bundle);
      } else {
        match.channel = place.channel->name;
        offers.emplace_back(match, place);
      }
    }
  }
  std::ranges::sort(offers, {}, [](const std::pair<Option, Place>& offer) {
    const auto& [option, place] = offer;
    return std::tuple(-int64_t{option.catalog->priority}, std::string_view(option.catalog->name),
                      !place.in_default, option.bundle->package, option.channel, place.depth);
  });
  for (const auto& offer : offers) {
    if (const NodeId id = Intern(offer.first); id >= root_node_count_) need.passers.push_back(id);
  }
}

}  // namespace chandler::solve
