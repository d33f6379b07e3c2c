#include "services/resolver/controllers/planner.h"

#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

// Parses a bundle's properties only when it is another bundle than `key` says.
void Hold(const std::optional<BundleIdentity>& bundle, std::string& key,
          std::shared_ptr<const solve::Held>& held) {
  std::string wanted = bundle ? bundle->Key() : "";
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
  const std::vector<const solve::Member*> others = OthersThan(entry);
  Verdict verdict = {.plan = solve::PlanFor(entry.member, others, catalogs), .request = entry.member.request};
  const solve::Plan& plan = verdict.plan;
  if (plan.target != nullptr) {
    Hold(UnlessInstalled(BundleIdentity::Of(*plan.target), participant), entry.rolling_out_key,
         entry.member.rolling_out);
  }
  const bool has_failed = plan.decision.failure && !plan.decision.FallsBack();
  verdict.obstacle = has_failed ? select::Explain(verdict.request, *plan.decision.failure) : plan.obstacle;
  if (participant.object.labels.contains(rollout::kAddedForLabel))
    verdict.is_needed = solve::IsNeeded(entry.member, others, catalogs);
  entry.is_watchful =
      (!has_failed && !plan.obstacle.empty()) || !plan.held_back.empty() || verdict.is_needed.has_value();
  Announce(entry);
  return verdict;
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
  solve::Member& member = entry.member;
  member.key = participant.Key();
  member.created = participant.object.created;
  member.request = participant.request;
  if (const std::optional<BundleIdentity>& installed = participant.installed) {
    member.request.installed = select::Installed{installed->name, installed->version, installed->release};
  }
  member.adds_dependencies = participant.adds_dependencies;
  member.leaving = participant.object.deleted.has_value();
  Hold(participant.installed, entry.installed_key, member.installed);
  Hold(UnlessInstalled(participant.held, participant), entry.rolling_out_key, member.rolling_out);
  return entry;
}

void Planner::Announce(Entry& entry) {
  const select::Request& request = entry.member.request;
  std::string signature =
      fmt::format("{} {} {} {} {} {}", entry.installed_key, entry.rolling_out_key, entry.member.leaving,
                  request.package, request.range, fmt::join(request.channels, ","));
  if (std::exchange(entry.signature, signature) != signature) WakeWatchful(&entry);
}

void Planner::WakeWatchful(const Entry* except) {
  for (const auto& [key, entry] : entries_) {
    if (entry.is_watchful && &entry != except) wakers_.Notify(key);
  }
}

std::vector<const solve::Member*> Planner::OthersThan(const Entry& entry) const {
  std::vector<const solve::Member*> others;
  others.reserve(entries_.size());
  for (const auto& [key, other] : entries_) {
    if (&other != &entry) others.push_back(&other.member);
  }
  return others;
}

std::string Planner::HoldOf(const Entry& entry) const {
  if (!seeded_) return "waiting to learn what depends on it";
  const std::vector<std::string> dependents = solve::DependentsOf(entry.member, OthersThan(entry));
  return dependents.empty()
             ? ""
             : fmt::format("waiting for its dependents to be removed: {}", fmt::join(dependents, ", "));
}

}  // namespace chandler::controllers
