#include "services/resolver/rollout/retirement.h"

#include <ranges>

#include "services/resolver/rollout/lineage.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {
namespace {

// For what no mirror shows, such as instances.
constexpr absl::Duration kTeardownPoll = absl::Milliseconds(250);

}  // namespace

absl::Status Retirement::ReleaseDeletedRevisions() {
  for (Revision& revision : s_.revisions) {
    if (!revision.object.deleted || !IsLeaving(revision)) continue;
    ASSIGN_OR_RETURN(const bool must_leave,
                     MustLeaveObjects(s_.client(), revision, c_.mirrors.system_namespace));
    if (must_leave) RETURN_IF_ERROR(LetGo(revision));
    if (!must_leave && TopOwnerOf(revision).gvk != kSetKind) owner_is_going_ = true;
  }
  return absl::OkStatus();
}

absl::Status Retirement::TearDownLeavingRevisions() {
  std::vector<Revision*> leaving;
  for (Revision& revision : s_.revisions) {
    if (IsLeaving(revision)) leaving.push_back(&revision);
    // One that was archived before it ever ran has nothing to remove.
    if (revision.archived && revision.stored_conditions.empty() && !IsLeaving(revision))
      RETURN_IF_ERROR(s_.Report(revision, {Progress::kArchived}));
  }
  if (leaving.empty()) return absl::OkStatus();
  if (const std::string hold = owner_is_going_ ? c_.uninstall_hold(leaving.back()->owner) : ""; !hold.empty())
    return Postpone(leaving, hold);

  const absl::StatusOr<TeardownPlan> plan = PlanTeardown(leaving);
  const absl::StatusOr<TeardownResult> result = plan.ok() ? TearDown(s_.actor, *plan) : plan.status();
  if (result.ok()) {
    for (const std::string& kept : result->kept) s_.Record(*leaving.back(), "DataKept", kept);
  }
  absl::Time& leaving_since = s_.MemoryOf(*leaving.back()).leaving_since;
  leaving_since = std::min(leaving_since, s_.now);
  if (result.ok() && !result->waiting_for.empty() && s_.now < leaving_since + kQuietStart) {
    s_.WakeAt(s_.now + kTeardownPoll);
    return absl::OkStatus();
  }
  if (!result.ok() || !result->waiting_for.empty()) {
    return Postpone(
        leaving, result.ok() ? "waiting for " + result->waiting_for : std::string(result.status().message()));
  }
  for (Revision* revision : leaving) {
    if (!revision->object.deleted) {
      RETURN_IF_ERROR(
          s_.Report(*revision, {Progress::kArchived, fmt::format("{}", fmt::join(result->kept, "; "))}));
    }
    RETURN_IF_ERROR(LetGo(*revision));
  }
  return absl::OkStatus();
}

absl::Status Retirement::Postpone(const std::vector<Revision*>& leaving, std::string_view why) {
  const std::string message =
      fmt::format("removing revision resources that are not owned by another revision: {}", why);
  for (Revision* revision : leaving) RETURN_IF_ERROR(s_.Report(*revision, {Progress::kRetrying, message}));
  return absl::UnavailableError(message);
}

absl::StatusOr<TeardownPlan> Retirement::PlanTeardown(const std::vector<Revision*>& leaving) {
  const Revision& newest = *leaving.back();
  TeardownPlan plan = {.claim = newest.Claim(),
                       .is_uninstall = std::ranges::none_of(s_.revisions, &Revision::active),
                       .mirrored = std::bind_front(&MirrorPool::Find, &c_.installed),
                       .delete_data = [this, &newest] { return WantsDataDeleted(s_.client(), newest); }};
  StringSet seen;
  for (const Revision& revision : s_.revisions) {
    if (!revision.active()) continue;
    ASSIGN_OR_RETURN(const Inventory staying, InventoryOf(revision));
    for (const kube::Ref& ref : std::views::join(staying)) seen.insert(IdentityOf(ref));
  }
  for (const Revision* revision : std::views::reverse(leaving)) {
    plan.owner_uids.insert(revision->owner.uid);
    if (!owner_is_going_) plan.revisions.insert(std::to_string(revision->number));
    absl::StatusOr<Inventory> inventory = InventoryOf(*revision);
    // Content that is lost for good must not hold a deletion for ever; its objects stay.
    const absl::Status& error = inventory.status();
    if (absl::IsNotFound(error) || absl::IsInvalidArgument(error) || absl::IsFailedPrecondition(error))
      continue;
    RETURN_IF_ERROR(error);
    for (std::vector<kube::Ref>& phase : *inventory) {
      std::erase_if(phase, [&](const kube::Ref& ref) { return !seen.insert(IdentityOf(ref)).second; });
    }
    plan.inventory.insert(plan.inventory.begin(), inventory->begin(), inventory->end());
  }
  return plan;
}

absl::StatusOr<Inventory> Retirement::InventoryOf(const Revision& revision) {
  const std::string_view recorded = Lookup(revision.object.annotations, kInventoryAnnotation);
  if (!recorded.empty()) return ReadInventory(recorded);
  RevisionMemory& memory = s_.MemoryOf(revision);
  if (!memory.content) RETURN_IF_ERROR(s_.Load(revision));
  return memory.content->ToInventory();
}

// The witness goes last: without it, a retry would take an orphan deletion for an ordinary one.
absl::Status Retirement::LetGo(Revision& revision) {
  RETURN_IF_ERROR(c_.pass.SetFinalizer(c_.mirrors.sets, revision.object, kTeardownFinalizer, false));
  std::erase(revision.object.finalizers, kTeardownFinalizer);
  return DeleteOrphanWitness(s_.client(), revision, c_.mirrors.system_namespace);
}

}  // namespace chandler::rollout
