#include "services/resolver/rollout/owner_turn.h"

#include <ranges>

#include <absl/time/clock.h>

#include "services/resolver/rollout/applier.h"
#include "services/resolver/rollout/lineage.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/teardown.h"

namespace chandler::rollout {
namespace {

// Most rollouts and teardowns end within this time, and each status on the way would cost three writes.
constexpr absl::Duration kQuietStart = absl::Seconds(2);
constexpr absl::Duration kTeardownPoll =
    absl::Milliseconds(250);  // For what no mirror shows, such as instances.
constexpr absl::Duration kUnknownRetry = absl::Seconds(1);

bool IsLeaving(const Revision& revision) {
  return !revision.active() && revision.object.HasFinalizer(kTeardownFinalizer);
}

Progress ProgressOfLoadError(const absl::Status& error) {
  if (absl::IsFailedPrecondition(error)) return {Progress::kBlocked, std::string(error.message())};
  return {Progress::kRetrying,
          fmt::format("{}{}", absl::IsInvalidArgument(error) ? "revision validation error: " : "", error)};
}

class OwnerTurn {
 public:
  OwnerTurn(const TurnContext& context, std::vector<Revision> revisions)
      : c_(context), revisions_(std::move(revisions)) {
    for (const Revision& revision : revisions_) owner_uids_.insert(revision.owner.uid);
    std::erase_if(c_.memory, [&](const auto& entry) {
      return std::ranges::none_of(revisions_, [&](const Revision& revision) {
        return revision.object.uid == entry.first && (revision.active() || IsLeaving(revision));
      });
    });
  }

  absl::StatusOr<controller::Outcome> Run() {
    RETURN_IF_ERROR(ReleaseDeletedRevisions());
    if (!owner_is_going_) RollOutActiveRevisions();
    // During an uninstall, the deployment's controller is about to delete the revisions that remain.
    if (!owner_is_going_ || std::ranges::none_of(revisions_, &Revision::active))
      failure_.Update(TearDownLeavingRevisions());
    RETURN_IF_ERROR(failure_);
    return controller::Outcome::At(again_at_);
  }

 private:
  // Lets those go that must leave their objects, and finds out whether the owner itself is being removed.
  absl::Status ReleaseDeletedRevisions() {
    for (Revision& revision : revisions_) {
      if (!revision.object.deleted || !IsLeaving(revision)) continue;
      ASSIGN_OR_RETURN(const bool must_leave,
                       MustLeaveObjects(client(), revision, c_.mirrors.system_namespace));
      if (must_leave) RETURN_IF_ERROR(LetGo(revision));
      if (!must_leave && TopOwnerOf(revision).gvk != kSetKind) owner_is_going_ = true;
    }
    return absl::OkStatus();
  }

  void RollOutActiveRevisions() {
    bool has_newer = false;
    bool is_replaced = false;
    for (Revision& revision : std::views::reverse(revisions_)) {
      if (!revision.active()) continue;
      if (is_replaced) {
        failure_.Update(Archive(revision));
      } else if (!has_newer || revision.succeeded()) {  // A superseded rollout goes no further.
        failure_.Update(RollOut(revision));
        is_replaced = revision.succeeded() && conditions::IsTrue(revision.stored_conditions, kAvailable);
      }
      has_newer = true;
    }
  }

  absl::Status RollOut(Revision& revision) {
    if (!revision.object.HasFinalizer(kTeardownFinalizer)) {
      RETURN_IF_ERROR(CreateOrphanWitness(client(), revision, c_.mirrors.system_namespace));
      RETURN_IF_ERROR(c_.pass.SetFinalizer(c_.mirrors.sets, revision.object, kTeardownFinalizer, true));
    }
    RevisionMemory& memory = MemoryOf(revision);
    Progress progress = Apply(revision, memory);
    if (progress.state == Progress::kUnknown) {
      WakeAt(now_ + kUnknownRetry);
      if (revision.succeeded() || progress.message.empty()) return absl::OkStatus();
      progress.state = Progress::kRetrying;
    }
    // Older siblings share the quiet start, since they probe the objects that the newer one has just changed.
    if (revision.stored_conditions.empty()) quiet_until_ = memory.first_seen + kQuietStart;
    if (progress.state == Progress::kProbeFailing && now_ < quiet_until_) {
      WakeAt(quiet_until_);
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(Report(revision, progress));
    if (revision.succeeded() && memory.content) memory.content->Shed();
    if (now_ < DeadlineOf(revision)) WakeAt(DeadlineOf(revision));
    return progress.state == Progress::kRetrying ? absl::UnavailableError(progress.message)
                                                 : absl::OkStatus();
  }

  Progress Apply(const Revision& revision, RevisionMemory& memory) {
    const std::map<kube::Ref, std::string> secret_uids = MirroredSecretUids(revision);
    if (!memory.content || memory.content->secret_uids != secret_uids ||
        memory.content->phases.size() != revision.phases().size()) {
      if (const absl::Status loaded = Load(revision, memory); !loaded.ok())
        return ProgressOfLoadError(loaded);
    }
    const absl::StatusOr<Probes> probes =
        Probes::Parse(json::Items(revision.fields, "spec.progressionProbes"));
    if (!probes.ok()) return ProgressOfLoadError(probes.status());

    Actor actor = NewActor();

    Claimant claimant = {revision.owner, revision.number, revision.Claim(), owner_uids_};
    for (const Revision& sibling : revisions_) {
      if (sibling.active() && &sibling != &revision) claimant.active_siblings.insert(sibling.number);
    }
    const auto restore = [&] {
      return memory.content->has_objects ? absl::OkStatus() : Load(revision, memory);
    };
    Applier applier({c_.pass, actor, c_.installed, claimant, *probes, *memory.content, restore});
    Progress progress = applier.Run(revision.succeeded());
    WakeAt(applier.recheck_at());
    if (revision.succeeded()) {
      for (const kube::Ref& ref : applier.written())
        Record(revision, "DriftRepaired", "restored " + ref.ToText());
    }
    return progress;
  }

  std::map<kube::Ref, std::string> MirroredSecretUids(const Revision& revision) const {
    std::map<kube::Ref, std::string> uids;
    for (const kube::Ref& ref : SecretsReferencedBy(revision.phases(), c_.mirrors.system_namespace)) {
      kube::ObjectPtr secret = c_.mirrors.secrets.Find(ref.name, ref.ns);
      const bool is_packed = revision.object.annotations.contains(kInventoryAnnotation);
      if (!secret && !is_packed) secret = c_.user_secrets.Of({ref.gvk, ref.ns}).Find(ref.name, ref.ns);
      if (secret) uids.emplace(ref, secret->uid);
    }
    return uids;
  }

  // Fills remembered content in place, since the applier may be pointing into it.
  absl::Status Load(const Revision& revision, RevisionMemory& memory) {
    ASSIGN_OR_RETURN(Content loaded, LoadContent(client(), revision, c_.mirrors.system_namespace));
    if (!memory.content || memory.content->phases.empty()) {
      memory.content = std::move(loaded);
      return absl::OkStatus();
    }
    return memory.content->Refill(std::move(loaded));
  }

  // The newest revision's account counts, so that a change of account reaches the older ones too.
  Actor NewActor() const { return {client(), Account::Of(revisions_.back().object.annotations)}; }

  absl::Status Archive(Revision& revision) {
    json::Value patch;
    json::Edit(patch, "metadata")["resourceVersion"] = revision.object.resource_version;
    json::Edit(patch, "spec")["lifecycleState"] = "Archived";
    ASSIGN_OR_RETURN(const kube::Object archived,
                     c_.pass.Write(c_.mirrors.sets, kube::MergePatch(c_.mirrors.sets.RefOf(revision.object),
                                                                     json::Serialize(patch))));
    revision = Revision(archived);
    return absl::OkStatus();
  }

  absl::Status TearDownLeavingRevisions() {
    std::vector<Revision*> leaving;
    for (Revision& revision : revisions_) {
      if (IsLeaving(revision)) leaving.push_back(&revision);
      // One that was archived before it ever ran has nothing to remove.
      if (revision.archived && revision.stored_conditions.empty() && !IsLeaving(revision))
        RETURN_IF_ERROR(Report(revision, {Progress::kArchived}));
    }
    if (leaving.empty()) return absl::OkStatus();
    if (const std::string hold = owner_is_going_ ? c_.uninstall_hold(leaving.back()->owner) : "";
        !hold.empty())
      return Postpone(leaving, hold);

    Actor actor = NewActor();
    const absl::StatusOr<TeardownPlan> plan = PlanTeardown(leaving);
    const absl::StatusOr<TeardownResult> result = plan.ok() ? TearDown(actor, *plan) : plan.status();
    if (result.ok()) {
      for (const std::string& kept : result->kept) Record(*leaving.back(), "DataKept", kept);
    }
    absl::Time& leaving_since = MemoryOf(*leaving.back()).leaving_since;
    leaving_since = std::min(leaving_since, now_);
    if (result.ok() && !result->waiting_for.empty() && now_ < leaving_since + kQuietStart) {
      WakeAt(now_ + kTeardownPoll);
      return absl::OkStatus();
    }
    if (!result.ok() || !result->waiting_for.empty()) {
      return Postpone(leaving, result.ok() ? "waiting for " + result->waiting_for
                                           : std::string(result.status().message()));
    }
    for (Revision* revision : leaving) {
      if (!revision->object.deleted) {
        RETURN_IF_ERROR(
            Report(*revision, {Progress::kArchived, fmt::format("{}", fmt::join(result->kept, "; "))}));
      }
      RETURN_IF_ERROR(LetGo(*revision));
    }
    return absl::OkStatus();
  }

  // Says why, and returns the error that has the turn repeated.
  absl::Status Postpone(const std::vector<Revision*>& leaving, std::string_view why) {
    const std::string message =
        fmt::format("removing revision resources that are not owned by another revision: {}", why);
    for (Revision* revision : leaving) RETURN_IF_ERROR(Report(*revision, {Progress::kRetrying, message}));
    return absl::UnavailableError(message);
  }

  // What the leaving revisions list and no active one does. The newest's objects go first.
  absl::StatusOr<TeardownPlan> PlanTeardown(const std::vector<Revision*>& leaving) {
    const Revision& newest = *leaving.back();
    TeardownPlan plan = {.claim = newest.Claim(),
                         .is_uninstall = std::ranges::none_of(revisions_, &Revision::active),
                         .delete_data = [this, &newest] { return WantsDataDeleted(client(), newest); }};
    StringSet seen;
    for (const Revision& revision : revisions_) {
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

  absl::StatusOr<Inventory> InventoryOf(const Revision& revision) {
    const std::string_view recorded = Lookup(revision.object.annotations, kInventoryAnnotation);
    if (!recorded.empty()) return ReadInventory(recorded);
    RevisionMemory& memory = MemoryOf(revision);
    if (!memory.content) RETURN_IF_ERROR(Load(revision, memory));
    return memory.content->ToInventory();
  }

  // The witness goes last: without it, a retry would take an orphan deletion for an ordinary one.
  absl::Status LetGo(Revision& revision) {
    RETURN_IF_ERROR(c_.pass.SetFinalizer(c_.mirrors.sets, revision.object, kTeardownFinalizer, false));
    std::erase(revision.object.finalizers, kTeardownFinalizer);
    return DeleteOrphanWitness(client(), revision, c_.mirrors.system_namespace);
  }

  absl::Status Report(Revision& revision, const Progress& progress) {
    json::Value status = json::At(revision.fields, "status");
    json::Edit(status)["conditions"] = conditions::ToJson(RevisionConditions(revision, progress, now_));
    const std::optional<Content>& content = MemoryOf(revision).content;
    if (content && !content->phases.empty() && json::Items(status, "observedPhases").empty()) {
      json::Array& observed = json::Edit(status)["observedPhases"].emplace_array();
      for (const Phase& phase : content->phases)
        observed.push_back(json::Object{{"name", phase.name}, {"digest", phase.digest}});
    }
    if (status == json::At(revision.fields, "status")) return absl::OkStatus();
    RETURN_IF_ERROR(c_.pass.SetStatus(c_.mirrors.sets, revision.object, status));
    revision = Revision(revision.object);
    return absl::OkStatus();
  }

  void Record(const Revision& revision, std::string reason, std::string note) {
    const kube::Ref top = TopOwnerOf(revision);
    c_.events.Record({top, top.gvk == kSetKind ? revision.object.uid : revision.owner.uid, std::move(reason),
                      std::move(note)});
  }

  RevisionMemory& MemoryOf(const Revision& revision) {
    return c_.memory.try_emplace(revision.object.uid, RevisionMemory{.first_seen = now_}).first->second;
  }
  kube::Client& client() const { return c_.pass.client(); }
  void WakeAt(absl::Time time) { again_at_ = std::min(again_at_, time); }

  const TurnContext& c_;
  std::vector<Revision> revisions_;
  StringSet owner_uids_;
  bool owner_is_going_ = false;
  const absl::Time now_ = absl::Now();
  absl::Time again_at_ = absl::InfiniteFuture();
  absl::Time quiet_until_ = absl::InfinitePast();
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<controller::Outcome> TakeOwnerTurn(const TurnContext& context,
                                                  std::vector<Revision> revisions) {
  return OwnerTurn(context, std::move(revisions)).Run();
}

}  // namespace chandler::rollout
