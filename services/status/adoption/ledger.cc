#include "services/status/adoption/ledger.h"

#include <algorithm>

namespace chandler::adoption {
namespace {

void SetMember(StringMap<StringSet>& index, const std::string& key, const std::string& id, bool present) {
  StringSet& ids = index[key];
  if (present) {
    ids.insert(id);
    return;
  }
  ids.erase(id);
  if (ids.empty()) index.erase(key);
}

Names ListedUnder(const Ties& ties) { return ties.is_copy ? Names() : ties.labelled; }

}  // namespace

Ledger::Woken Ledger::Put(const std::string& id, const Component& component) {
  Entry before;
  if (const auto found = entries_.find(id); found != entries_.end()) {
    if (found->second.component.object == component.object) return {};
    before = std::move(entries_.extract(found).mapped());
  }
  Entry after = {component, component.object ? TiesOf(component) : Ties()};
  const bool is_update = before.component.object && component.object;
  if (is_update && before.component.object->uid == component.object->uid) after.warned = before.warned;

  File(id, before.ties, false);
  File(id, after.ties, true);
  // Adding first keeps a claim that stays from touching zero, so it concerns nobody.
  StringSet concerned = {id};
  Count(after.ties, 1, concerned);
  Count(before.ties, -1, concerned);

  Woken woken;
  const Names was = ListedUnder(before.ties);
  const Names is = ListedUnder(after.ties);
  const auto operators = std::inserter(woken.operators, woken.operators.end());
  if (is_update && before.component.object->fields == component.object->fields) {
    std::ranges::set_symmetric_difference(was, is, operators);
  } else {
    std::ranges::set_union(was, is, operators);
  }

  if (!after.ties.handles.empty() || !after.ties.labelled.empty()) entries_.emplace(id, std::move(after));
  for (const std::string& other : concerned) {
    if (!StepFor(other).empty()) woken.objects.push_back(other);
  }
  return woken;
}

void Ledger::Count(const Ties& ties, int change, StringSet& concerned) {
  for (const Claim& claim : ties.claims) {
    Counts& counts = claims_[claim.handle];
    const int before = std::exchange(counts[claim.name], counts[claim.name] + change);
    const bool has_ended = before + change == 0;
    if (before != 0 && !has_ended) continue;
    if (has_ended) counts.erase(claim.name);
    if (counts.empty()) claims_.erase(claim.handle);
    if (const auto found = listeners_.find(claim.handle); found != listeners_.end())
      concerned.insert(found->second.begin(), found->second.end());
  }
}

void Ledger::File(const std::string& id, const Ties& ties, bool present) {
  for (const std::string& handle : ties.handles) SetMember(listeners_, handle, id, present);
  for (const std::string& handle : ties.successors) SetMember(listeners_, handle, id, present);
  if (!ties.namesakes.empty()) SetMember(listeners_, ties.namesakes, id, present);
  for (const std::string& name : ListedUnder(ties)) SetMember(members_, name, id, present);
}

Names Ledger::ClaimsOn(std::span<const std::string> handles) const {
  Names names;
  for (const std::string& handle : handles) {
    const auto found = claims_.find(handle);
    if (found == claims_.end()) continue;
    for (const auto& [name, count] : found->second) names.insert(name);
  }
  return names;
}

std::string Ledger::WarningFor(const Ties& ties) const {
  if (!ties.problem.empty()) return ties.problem;
  const auto found = claims_.find(ties.namesakes);
  if (found == claims_.end() || found->second.size() < 2) return "";
  return fmt::format("{} and {} share one Operator, since a label holds only {} bytes of a name",
                     Quote(found->second.begin()->first), Quote(std::next(found->second.begin())->first),
                     kube::kMaxLabelValue);
}

Step Ledger::StepFor(std::string_view id) const {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return {};
  const auto& [component, ties, warned] = found->second;
  if (ties.is_copy) return {.component = component, .remove = ties.labelled};

  Step step = {component};
  const Names claimed = ClaimsOn(ties.handles);
  Names wanted = claimed.empty() && ties.outlives_claims ? ties.applied : Names();
  for (const std::string& name : claimed) {
    if (ties.applied.contains(name) || !ties.labelled.contains(name)) wanted.insert(name);
  }
  Names held = ties.applied;
  for (const std::string& name : ClaimsOn(ties.successors)) {
    if (claimed.contains(name)) continue;
    step.remove.insert(name);
    wanted.erase(name);
    held.erase(name);
  }
  if (wanted != held) step.apply = std::move(wanted);
  if (std::string warning = WarningFor(ties); warning != warned) step.warning = std::move(warning);
  return step;
}

void Ledger::MarkWarned(std::string_view id, std::string warning) {
  if (const auto found = entries_.find(id); found != entries_.end())
    found->second.warned = std::move(warning);
}

std::vector<Component> Ledger::ComponentsOf(std::string_view name) const {
  std::vector<Component> components;
  if (const auto found = members_.find(name); found != members_.end()) {
    for (const std::string& id : found->second) components.push_back(entries_.at(id).component);
  }
  return components;
}

}  // namespace chandler::adoption
