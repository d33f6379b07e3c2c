#include "services/resolver/rollout/advance.h"

#include <ranges>

#include "services/resolver/rollout/applier.h"
#include "services/resolver/rollout/lineage.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {
namespace {

constexpr absl::Duration kUnknownRetry = absl::Seconds(1);

Progress ProgressOfLoadError(const absl::Status& error) {
  if (absl::IsFailedPrecondition(error)) return {Progress::kBlocked, std::string(error.message())};
  return {Progress::kRetrying,
          fmt::format("{}{}", absl::IsInvalidArgument(error) ? "revision validation error: " : "", error)};
}

class Advance {
 public:
  explicit Advance(Siblings& siblings) : s_(siblings), c_(siblings.context) {
    for (const Revision& revision : s_.revisions) owner_uids_.insert(revision.owner.uid);
  }

  absl::Status Run() {
    absl::Status failure;
    bool has_newer = false;
    bool is_replaced = false;
    for (Revision& revision : std::views::reverse(s_.revisions)) {
      if (!revision.active()) continue;
      if (is_replaced) {
        failure.Update(Archive(revision));
      } else if (!has_newer || revision.succeeded()) {  // A superseded rollout goes no further.
        failure.Update(RollOut(revision));
        is_replaced = revision.succeeded() && conditions::IsTrue(revision.stored_conditions, kAvailable);
      }
      has_newer = true;
    }
    return failure;
  }

 private:
  absl::Status RollOut(Revision& revision) {
    if (!revision.object.HasFinalizer(kTeardownFinalizer)) {
      RETURN_IF_ERROR(CreateOrphanWitness(s_.client(), revision, c_.mirrors.system_namespace));
      RETURN_IF_ERROR(c_.pass.SetFinalizer(c_.mirrors.sets, revision.object, kTeardownFinalizer, true));
    }
    RevisionMemory& memory = s_.MemoryOf(revision);
    if (!revision.succeeded()) s_.actor.RelyOn(memory.account);
    Progress progress = Apply(revision, memory);
    memory.account = progress.state == Progress::kProbeFailing ? s_.actor.sighting() : Actor::Sighting();
    if (progress.state == Progress::kUnknown) {
      s_.WakeAt(s_.now + kUnknownRetry);
      if (revision.succeeded() || progress.message.empty()) return absl::OkStatus();
      progress.state = Progress::kRetrying;
    }
    // Older siblings share the quiet start, since they probe the objects that the newer one has just changed.
    if (revision.stored_conditions.empty()) quiet_until_ = memory.last_moved + kQuietStart;
    if (progress.state == Progress::kProbeFailing && s_.now < quiet_until_) {
      s_.WakeAt(quiet_until_);
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(s_.Report(revision, progress));
    if (revision.succeeded() && memory.content) memory.content->Shed();
    if (s_.now < DeadlineOf(revision)) s_.WakeAt(DeadlineOf(revision));
    return progress.state == Progress::kRetrying ? absl::UnavailableError(progress.message)
                                                 : absl::OkStatus();
  }

  Progress Apply(const Revision& revision, RevisionMemory& memory) {
    const std::map<kube::Ref, std::string> secret_uids = MirroredSecretUids(revision);
    if (!memory.content || memory.content->secret_uids != secret_uids ||
        memory.content->phases.size() != revision.phases().size()) {
      if (const absl::Status loaded = s_.Load(revision); !loaded.ok()) return ProgressOfLoadError(loaded);
    }
    const absl::StatusOr<Probes> probes =
        Probes::Parse(json::Items(revision.fields, "spec.progressionProbes"));
    if (!probes.ok()) return ProgressOfLoadError(probes.status());

    Claimant claimant = {revision.owner, revision.number, revision.Claim(), owner_uids_};
    for (const Revision& sibling : s_.revisions) {
      if (sibling.active() && &sibling != &revision) claimant.active_siblings.insert(sibling.number);
    }
    const auto restore = [&] { return memory.content->has_objects ? absl::OkStatus() : s_.Load(revision); };
    // A set that a user made under OLM v1 has its finalizer already, but no witness.
    const auto witness = [&] {
      return CreateOrphanWitness(s_.client(), revision, c_.mirrors.system_namespace);
    };
    Applier applier({c_.pass, s_.actor, c_.installed, claimant, *probes, *memory.content, restore, witness});
    Progress progress = applier.Run(revision.succeeded());
    s_.WakeAt(applier.recheck_at());
    if (applier.has_advanced()) memory.last_moved = absl::Now();
    // A revision that was taken over has succeeded before its first pass.
    if (revision.succeeded() && conditions::Find(revision.stored_conditions, kProgressing) != nullptr) {
      for (const kube::Ref& ref : applier.written())
        s_.Record(revision, "DriftRepaired", "restored " + ref.ToText());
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

  Siblings& s_;
  const TurnContext& c_;
  StringSet owner_uids_;
  absl::Time quiet_until_ = absl::InfinitePast();
};

}  // namespace

absl::Status AdvanceActiveRevisions(Siblings& siblings) { return Advance(siblings).Run(); }

}  // namespace chandler::rollout
