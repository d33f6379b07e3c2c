#include "services/status/aggregate/aggregate.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "services/status/aggregate/reasons.h"

namespace chandler::aggregate {
namespace {

using conditions::Condition;
using conditions::Truth;

Condition Make(std::string_view type, Truth status, Reason reason, std::string message = {}) {
  return {.type = std::string(type),
          .status = status,
          .reason = std::string(NameOf(reason)),
          .message = std::move(message)};
}

// Available and Progressing: the worst reason, and the messages of all who have something to say.

struct Summary {
  bool any_bad = false;
  Reason reason = Reason::kUnknown;
  std::string message;
};

Reason RankOf(const Condition& condition, bool bad) {
  const auto* known = std::ranges::find(kReasonNames, condition.reason);
  if (known != std::end(kReasonNames)) return static_cast<Reason>(known - std::begin(kReasonNames));
  return bad ? Reason::kEphemeralError : Reason::kUnknown;
}

Summary Summarize(const Settings& settings, const Stored& stored, std::string_view type, Truth good,
                  bool skip_missing) {
  const Condition missing = Make(type, Truth::kUnknown, Reason::kUninitialized, "initializing");
  Summary summary;
  for (const ReporterSettings& reporter : settings.reporters) {
    const Condition* found = stored.Find(reporter.name, type);
    if (found == nullptr && skip_missing) continue;
    const Condition& condition = found != nullptr ? *found : missing;
    const bool bad = condition.status != good;
    const Reason reason = RankOf(condition, bad);
    if (reason > Reason::kAsExpected) {
      summary.reason = std::max(summary.reason, reason);
    } else if (!bad) {
      continue;
    }
    summary.any_bad |= bad;
    summary.message += fmt::format("{}{}{}{}", summary.message.empty() ? "" : "; ", reporter.name,
                                   condition.message.empty() ? "" : ": ", condition.message);
  }
  return summary;
}

Condition Available(const Settings& settings, const Stored& stored) {
  // A reporter that a new release adds must not take availability away before it has had its say.
  const bool was_available = conditions::IsTrue(stored.conditions, kAvailable);
  Summary summary = Summarize(settings, stored, kAvailable, Truth::kTrue, /*skip_missing=*/was_available);
  if (summary.any_bad) return Make(kAvailable, Truth::kFalse, summary.reason, std::move(summary.message));
  return Make(kAvailable, Truth::kTrue, Reason::kAsExpected, settings.available_message);
}

Condition Progressing(const Settings& settings, const Stored& stored, std::string_view serving_version) {
  Summary summary = Summarize(settings, stored, kProgressing, Truth::kFalse, /*skip_missing=*/false);
  if (summary.any_bad) return Make(kProgressing, Truth::kTrue, summary.reason, std::move(summary.message));
  if (!serving_version.empty() && serving_version != settings.version) {
    return {.type = std::string(kProgressing),
            .status = Truth::kTrue,
            .reason = "UpgradeInProgress",
            .message = "Progressing towards operator version " + settings.version};
  }
  return Make(kProgressing, Truth::kFalse, std::max(summary.reason, Reason::kAsExpected),
              std::move(summary.message));
}

// Degraded and Upgradeable: a union of members, which turns bad once one of them has been bad for too long.

struct Member {
  Condition condition;
  std::string label;  // Its part of the union's reason.
  bool bad = false;
  bool ripe = false;
};

Member MemberOf(std::string_view reporter, const Condition& condition, Truth good) {
  return {.condition = condition,
          .label = fmt::format("{}{}{}", reporter, condition.reason.empty() ? "" : "_", condition.reason),
          .bad = condition.status != good};
}

std::string Lines(const std::vector<Member>& members) {
  std::vector<std::string> lines;
  for (const Member& member : members) {
    if (member.condition.message.empty()) continue;
    absl::flat_hash_set<std::string_view> seen;
    for (const std::string_view line : Split(member.condition.message, '\n')) {
      if (seen.insert(line).second) lines.push_back(fmt::format("{}: {}", member.condition.type, line));
    }
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

Condition Union(std::string_view type, Truth good, std::vector<Member> members) {
  if (std::ranges::none_of(members, &Member::ripe)) {
    std::string lines = Lines(members);
    return Make(type, good, Reason::kAsExpected,
                lines.empty() && !members.empty() ? "All is well" : std::move(lines));
  }
  std::erase_if(members, [](const Member& member) { return !member.bad; });
  std::ranges::sort(members, {},
                    [](const Member& member) { return std::tie(member.condition.type, member.label); });
  Condition result = {.type = std::string(type), .message = Lines(members)};
  std::set<std::string_view> labels;
  for (const Member& member : members) {
    labels.insert(member.label);
    if (member.condition.status != Truth::kUnknown) result.status = member.condition.status;
  }
  result.reason = fmt::to_string(fmt::join(labels, "::"));
  return result;
}

// Tells whether time limits have run out, and remembers the first that has not.
struct Timers {
  absl::Time now;
  absl::Time next = absl::InfiniteFuture();

  bool RanOut(std::optional<absl::Time> start, absl::Duration limit) {
    const absl::Time end = start.value_or(now) + limit;
    if (now > end || limit == absl::ZeroDuration()) return true;
    next = std::min(next, end + absl::Nanoseconds(1));
    return false;
  }
};

const Condition* Unretired(const Condition* condition, const Settings& settings) {
  return condition != nullptr && std::ranges::count(settings.retired_conditions, condition->type) == 0
             ? condition
             : nullptr;
}

const Hearing::Contact* LastContact(const Hearing& hearing, std::string_view reporter) {
  const auto found = hearing.last.find(reporter);
  return found == hearing.last.end() ? nullptr : &found->second;
}

void AddTroubles(const ReporterSettings& reporter, const Settings& settings, const Stored& stored,
                 const Hearing* hearing, Timers& timers, std::vector<Member>& members) {
  const Patience& patience = reporter.patience;
  const Condition* progressing = stored.Find(reporter.name, kProgressing);
  const bool stuck = progressing != nullptr && progressing->status == Truth::kTrue &&
                     timers.RanOut(progressing->last_transition, patience.progressing);

  bool failing = false;
  if (const Condition* degraded = Unretired(stored.Find(reporter.name, kDegraded), settings)) {
    Member& member = members.emplace_back(MemberOf(reporter.name, *degraded, Truth::kFalse));
    failing = member.bad;
    member.ripe = failing && (stuck || degraded->reason == NameOf(Reason::kNonRetryableError) ||
                              timers.RanOut(degraded->last_transition, patience.error));
  }
  if (stuck && !failing)
    members.emplace_back(MemberOf(reporter.name, *progressing, Truth::kFalse)).ripe = true;

  if (hearing == nullptr) return;
  const Hearing::Contact* contact = LastContact(*hearing, reporter.name);
  const absl::Time heard = contact != nullptr ? contact->time : absl::InfinitePast();
  if (timers.RanOut(std::max(heard, hearing->since), patience.silence)) {
    members.push_back({.condition = {.type = fmt::format("{}{}", reporter.name, kDegraded),
                                     .status = Truth::kTrue,
                                     .message = "no report for " + absl::FormatDuration(patience.silence)},
                       .label = "ReporterSilent",
                       .bad = true,
                       .ripe = true});
  }
}

Condition Degraded(const Settings& settings, const Stored& stored, const Hearing* hearing, Timers& timers) {
  std::vector<Member> members;
  for (const ReporterSettings& reporter : settings.reporters) {
    AddTroubles(reporter, settings, stored, hearing, timers, members);
  }
  Condition degraded = Union(kDegraded, Truth::kFalse, std::move(members));
  // The cluster-version operator reads Unknown as degraded, so say so plainly.
  if (degraded.status == Truth::kUnknown) degraded.status = Truth::kTrue;
  return degraded;
}

Condition Upgradeable(const Settings& settings, const Stored& stored) {
  std::vector<Member> members;
  const auto add = [&](std::string_view name) {
    if (const Condition* condition = Unretired(stored.Find(name, kUpgradeable), settings)) {
      Member& member = members.emplace_back(MemberOf(name, *condition, Truth::kTrue));
      member.ripe = member.bad;
    }
  };
  for (const ReporterSettings& reporter : settings.reporters) add(reporter.name);
  if (settings.name == kDefaultClusterOperator) add(kInstalledOperators);
  return Union(kUpgradeable, Truth::kTrue, std::move(members));
}

// A stored success may be the previous release's, so one who reports must have done so to this leader.
bool HasRolledOut(const ReporterSettings& reporter, const Settings& settings, const Stored& stored,
                  const Hearing* hearing) {
  const Condition* available = stored.Find(reporter.name, kAvailable);
  const Condition* progressing = stored.Find(reporter.name, kProgressing);
  if (available == nullptr || available->status != Truth::kTrue) return false;
  if (progressing == nullptr || progressing->status != Truth::kFalse) return false;
  if (hearing == nullptr) return true;
  const Hearing::Contact* contact = LastContact(*hearing, reporter.name);
  if (contact == nullptr) return reporter.patience.silence == absl::InfiniteDuration();
  return contact->version.empty() || contact->version == settings.version;
}

std::vector<Version> Versions(const Settings& settings, const Stored& stored, const Hearing* hearing) {
  if (settings.version.empty()) return {};  // The list is left to someone else.
  std::vector<Version> versions = stored.versions;
  const bool due = settings.unsupported_platform ||
                   std::ranges::all_of(settings.reporters, [&](const ReporterSettings& reporter) {
                     return HasRolledOut(reporter, settings, stored, hearing);
                   });
  if (!due) return versions;
  auto entry = std::ranges::find(versions, kOperatorVersion, &Version::name);
  if (entry == versions.end()) entry = versions.insert(entry, {.name = std::string(kOperatorVersion)});
  entry->version = settings.version;
  return versions;
}

std::vector<RelatedObject> RelatedObjects(const Settings& settings, const Stored& stored,
                                          const Hearing* hearing) {
  std::set<RelatedObject> reported;
  bool all_heard = true;
  for (const ReporterSettings& reporter : settings.reporters) {
    const Hearing::Contact* contact = hearing != nullptr ? LastContact(*hearing, reporter.name) : nullptr;
    if (contact != nullptr) reported.insert(contact->related_objects.begin(), contact->related_objects.end());
    all_heard &= contact != nullptr || reporter.patience.silence == absl::InfiniteDuration();
  }
  if (!all_heard) {
    // Until a new leader has heard everyone, it cannot tell which stored entries are out of date.
    if (reported.empty() && settings.related_objects.empty()) return stored.related_objects;
    reported.insert(stored.related_objects.begin(), stored.related_objects.end());
  }
  std::vector<RelatedObject> all = settings.related_objects;
  for (const RelatedObject& configured : all) reported.erase(configured);
  all.insert(all.end(), reported.begin(), reported.end());
  return all;
}

}  // namespace

Verdict Aggregate(const Settings& settings, const Stored& stored, absl::Time now, const Hearing* hearing) {
  Stored status = {.versions = Versions(settings, stored, hearing),
                   .related_objects = RelatedObjects(settings, stored, hearing)};
  Timers timers = {.now = now};
  if (settings.unsupported_platform) {
    status.conditions = {Make(kAvailable, Truth::kTrue, Reason::kAsExpected, settings.unsupported_message),
                         Make(kProgressing, Truth::kFalse, Reason::kAsExpected),
                         Make(kDegraded, Truth::kFalse, Reason::kAsExpected),
                         Make(kUpgradeable, Truth::kTrue, Reason::kAsExpected)};
  } else {
    status.conditions = {Available(settings, stored), Progressing(settings, stored, status.OperatorVersion()),
                         Degraded(settings, stored, hearing, timers), Upgradeable(settings, stored)};
  }
  for (Condition& condition : status.conditions) condition = stored.Stamped(std::move(condition), now);
  return {.status = std::move(status), .recheck = timers.next};
}

std::string StatusChanges(const Stored& before, const Stored& after) {
  std::vector<std::string> changes;
  for (const std::string_view type : kTypes) {
    const Condition* old = before.Find("", type);
    const Condition* current = after.Find("", type);
    if (current == nullptr || (old != nullptr && old->status == current->status)) continue;
    changes.push_back(fmt::format("{} is {} ({}){}", type, ToText(current->status), current->reason,
                                  current->message.empty() ? "" : " " + Quote(current->message)));
  }
  return fmt::to_string(fmt::join(changes, "; "));
}

}  // namespace chandler::aggregate
