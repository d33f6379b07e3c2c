#include "services/resolver/controllers/planner.h"

#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

// Parses a bundle's properties only when it is another bundle than `key` says.
void Hold(const std::optional<BundleIdentity>& bundle, std::string& key,
          std::shared_ptr<const solve::Held>& held) {
  std::string wanted = bundle ? bundle->Key() : "";
  if (bundle && bundle->properties.empty()) wanted += " as yet without properties";
  if (wanted == key) return;
  key = std::move(wanted);
  held = bundle ? solve::Held::Parse(bundle->package, bundle->name, bundle->version, bundle->properties)
                : nullptr;
}

std::optional<BundleIdentity> UnlessInstalled(std::optional<BundleIdentity> bundle,
                                              const Participant& participant) {
  return bundle && participant.installed && bundle->Key() == participant.installed->Key() ? std::nullopt
                                                                                          : std::move(bundle);
}

Planner::Verdict VerdictFor(const solve::Member& member, solve::Members others,
                            const select::CatalogList& catalogs) {
  Planner::Verdict verdict = {.plan = solve::PlanFor(member, others, catalogs), .request = member.request};
  const select::Decision& decision = verdict.plan.decision;
  const bool has_failed = decision.failure && !decision.FallsBack() && !member.rolls_back;
  verdict.obstacle = has_failed ? select::Explain(member.request, *decision.failure) : verdict.plan.obstacle;
  return verdict;
}

}  // namespace

Planner::Planner(CatalogPublisher& publisher, controller::Leader& leader) {
  subscriptions_.push_back(leader.Subscribe([this] { seeded_ = false; }));
  subscriptions_.push_back(publisher.OnChange([this](const CatalogPublisher::Change&) {
    const absl::MutexLock lock(&mutex_);
    WakeWatchful(nullptr);
  }));
}

Subscription Planner::Join(const std::string& kind, Census census,
                           std::function<void(const std::string&)> wake) {
  censuses_.push_back(std::move(census));
  return wakers_.Add([prefix = rollout::Owner{kind}.Key(), wake = std::move(wake)](const std::string& key) {
    if (key.starts_with(prefix)) wake(key.substr(prefix.size()));
  });
}

absl::StatusOr<Planner::Verdict> Planner::Decide(const Participant& participant,
                                                 const select::CatalogList& catalogs) {
  const absl::MutexLock lock(&mutex_);
  if (!Seed()) return absl::AbortedError("not every request is known yet");
  Entry& entry = Record(participant);
  const std::vector<const solve::Member*> others = OthersThan(entry, entries_);
  Verdict verdict = VerdictFor(entry.member, others, catalogs);
  const solve::Plan& plan = verdict.plan;
  if (plan.target != nullptr) {
    Hold(UnlessInstalled(BundleIdentity::Of(*plan.target), participant), entry.rolling_out_key,
         entry.member.rolling_out);
  } else if (participant.retained && plan.obstacle.empty()) {
    Hold(UnlessInstalled(participant.retained, participant), entry.rolling_out_key, entry.member.rolling_out);
  }
  if (participant.object.labels.contains(rollout::kAddedForLabel))
    verdict.is_needed = solve::IsNeeded(entry.member, others, catalogs);
  entry.is_watchful = !plan.obstacle.empty() || plan.unapproved != nullptr || !plan.held_back.empty() ||
                      verdict.is_needed.has_value();
  Announce(entry);
  return verdict;
}

absl::StatusOr<Planner::Rehearsal> Planner::Rehearse(const Participant& participant,
                                                     const select::CatalogList& catalogs) const {
  std::map<std::string, Entry> entries;
  const auto visit = [&](const Participant& one) { entries[one.Key()].Update(one); };
  if (!std::ranges::all_of(censuses_, [&](const Census& census) { return census(visit); }))
    return absl::UnavailableError("not every request is known yet");
  visit(participant);
  Entry& own = entries.at(participant.Key());
  const std::vector<const solve::Member*> others = OthersThan(own, entries);
  Rehearsal rehearsal = {VerdictFor(own.member, others, catalogs)};
  const solve::Plan& plan = rehearsal.verdict.plan;
  // An upgrade that is approved already comes before the next.
  const bool is_moving =
      plan.target != nullptr && participant.installed && plan.target->name != participant.installed->name;
  rehearsal.needs_approval = plan.unapproved != nullptr && !is_moving;
  if (rehearsal.needs_approval) {
    own.member.approved = plan.unapproved->name;
    rehearsal.verdict = VerdictFor(own.member, others, catalogs);
  }
  if (participant.rolls_back) return rehearsal;
  rehearsal.bundle = plan.target == nullptr ? plan.decision.winner() : plan.target;
  // To stay as it is for want of a dependency is no answer to what the upgrade would do.
  if (!plan.held_back.empty() && participant.installed && plan.target->name == participant.installed->name) {
    rehearsal.bundle = plan.decision.winner();
    rehearsal.verdict.obstacle = std::exchange(rehearsal.verdict.plan.held_back, "");
  }
  if (rehearsal.bundle != nullptr) rehearsal.needs = solve::ProvisionsOf(*rehearsal.bundle, others);
  return rehearsal;
}

std::string Planner::Leave(const Participant& participant) {
  const absl::MutexLock lock(&mutex_);
  Seed();
  Entry& entry = Record(participant);
  entry.is_watchful = true;
  Announce(entry);
  return HoldOf(entry);
}

std::string Planner::TeardownHold(const std::string& key) {
  const absl::MutexLock lock(&mutex_);
  const bool is_known = Seed();
  const auto found = entries_.find(key);
  if (found != entries_.end()) return HoldOf(found->second);
  return is_known ? "" : HoldOf({});
}

void Planner::Forget(const std::string& key) {
  const absl::MutexLock lock(&mutex_);
  if (entries_.erase(key) > 0) WakeWatchful(nullptr);
}

bool Planner::Seed() {
  if (seeded_) return true;
  // What is watchful stays so, since its verdict is not made again here.
  StringSet present;
  const auto visit = [&](const Participant& participant) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    present.insert(Record(participant).member.key);
  };
  if (!std::ranges::all_of(censuses_, [&](const Census& census) { return census(visit); })) return false;
  std::erase_if(entries_, [&](const auto& entry) { return !present.contains(entry.first); });
  seeded_ = true;
  return true;
}

Planner::Entry& Planner::Record(const Participant& participant) {
  Entry& entry = entries_[participant.Key()];
  entry.Update(participant);
  return entry;
}

void Planner::Entry::Update(const Participant& participant) {
  member.key = participant.Key();
  member.created = participant.object.created;
  member.request = participant.request;
  if (const std::optional<BundleIdentity>& installed = participant.installed) {
    member.request.installed = select::Installed{installed->name, installed->version, installed->release};
  }
  member.adds_dependencies = participant.adds_dependencies;
  member.leaving = participant.object.deleted.has_value();
  member.approved = participant.approved;
  member.rolls_back = participant.rolls_back;
  Hold(participant.installed, installed_key, member.installed);
  Hold(UnlessInstalled(participant.held, participant), rolling_out_key, member.rolling_out);
  Hold(participant.retained, retained_key, member.retained);
}

void Planner::Announce(Entry& entry) {
  const select::Request& request = entry.member.request;
  std::string signature =
      fmt::format("{} {} {} {} {} {} {} {}", entry.member.approved.value_or("-"), entry.member.rolls_back,
                  entry.installed_key, entry.rolling_out_key, entry.member.leaving, request.package,
                  request.range, fmt::join(request.channels, ","));
  if (std::exchange(entry.signature, signature) != signature) WakeWatchful(&entry);
}

void Planner::WakeWatchful(const Entry* except) {
  for (const auto& [key, entry] : entries_) {
    if (entry.is_watchful && &entry != except) wakers_.Notify(key);
  }
}

std::vector<const solve::Member*> Planner::OthersThan(const Entry& entry,
                                                      const std::map<std::string, Entry>& entries) {
  std::vector<const solve::Member*> others;
  others.reserve(entries.size());
  for (const auto& [key, other] : entries) {
    if (&other != &entry) others.push_back(&other.member);
  }
  return others;
}

std::string Planner::HoldOf(const Entry& entry) const {
  if (!seeded_) return "waiting to learn what depends on it";
  const std::vector<std::string> dependents = solve::DependentsOf(entry.member, OthersThan(entry, entries_));
  return dependents.empty()
             ? ""
             : fmt::format("waiting for its dependents to be removed: {}", fmt::join(dependents, ", "));
}

}  // namespace chandler::controllers
