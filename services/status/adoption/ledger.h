#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "services/status/adoption/ties.h"

namespace chandler::adoption {

// What is to be done about one object.
struct Step {
  Component component;
  std::optional<Names> apply;  // The labels that Chandler should hold on it, if they are to change.
  Names remove;                // Labels that must go, whoever wrote them.
  std::string warning;         // Until Ledger::MarkWarned.

  bool empty() const { return !apply && remove.empty() && warning.empty(); }
};

// Decides which labels belong where. A change costs in proportion to the objects whose labels it bears on,
// and the order of changes makes no difference. For one thread at a time.
class Ledger {
 public:
  struct Woken {
    std::vector<std::string> objects;  // The ids of those that the change leaves with a step to take.
    Names operators;                   // Those whose status it may change.
  };

  // Records an object's present state; a null `component.object` is its absence.
  Woken Put(const std::string& id, const Component& component);

  Step StepFor(std::string_view id) const;
  void MarkWarned(std::string_view id, std::string warning);

  // In no particular order, and without copied CSVs.
  std::vector<Component> ComponentsOf(std::string_view name) const;

  // Zero once every object has gone.
  size_t size() const { return entries_.size() + claims_.size() + listeners_.size() + members_.size(); }

 private:
  struct Entry {
    Component component;
    Ties ties;
    std::string warned;
  };
  using Counts = std::map<std::string, int, std::less<>>;

  // Adds the claims or takes them away, and notes whom that concerns in `concerned`.
  void Count(const Ties& ties, int change, StringSet& concerned);
  // Adds the entry to the indexes, or takes it out.
  void File(const std::string& id, const Ties& ties, bool present);
  Names ClaimsOn(std::span<const std::string> handles) const;
  std::string WarningFor(const Ties& ties) const;

  StringMap<Entry> entries_;        // By id. Objects without ties are left out.
  StringMap<Counts> claims_;        // By handle: how many objects claim it under each name.
  StringMap<StringSet> listeners_;  // By handle: the ids whose steps depend on it.
  StringMap<StringSet> members_;    // By operator: the ids with its label.
};

}  // namespace chandler::adoption
