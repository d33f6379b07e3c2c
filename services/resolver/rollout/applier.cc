#include "services/resolver/rollout/applier.h"

#include <absl/strings/str_replace.h>

#include "libs/common/base/clock.h"
#include "services/resolver/rollout/field_set.h"
#include "services/resolver/rollout/handover.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {

struct Applier::Step {
  Item* item = nullptr;
  kube::Ref ref;  // Without a namespace if the kind has none.
  const mirror::Mirror* mirror = nullptr;
  kube::Projection projection;
  kube::ObjectPtr live;  // Null if it is not known to exist.
  bool needs_write = false;
  std::string collision;
};

namespace {

// A new mirror's first snapshot takes one list.
constexpr absl::Duration kSyncPatience = absl::Seconds(2);
// How often a phase is decided afresh within one turn after objects turned out to have changed.
constexpr int kMaxRounds = 4;

size_t FieldsHash(const kube::Object& object) { return std::hash<std::string>()(object.managed_fields); }

// Every write is conditional: on the version that was judged, or on there being no object.
kube::Call ApplyCall(Item& item, const kube::Ref& ref, const kube::Object* live) {
  json::Object& metadata = json::Edit(item.object, "metadata");
  if (ref.ns.empty()) metadata.erase("namespace");
  metadata["resourceVersion"] = live == nullptr ? kube::kOnlyIfAbsent : live->resource_version;
  std::string body = json::Serialize(item.object);
  metadata.erase("resourceVersion");
  return kube::Apply(ref, std::move(body), kFieldManager);
}

// Removes the marks of an earlier holder, which an apply cannot since they are not its fields.
json::Array TakeOverPatch(const kube::Object& applied, Protection protection) {
  json::Array patch;
  if (applied.annotations.contains(kReleasedAnnotation)) {
    patch.push_back(json::Object{
        {"op", "remove"},
        {"path", "/metadata/annotations/" + absl::StrReplaceAll(kReleasedAnnotation, {{"/", "~1"}})}});
  }
  if (const kube::OwnerReference* controller = applied.Controller();
      controller != nullptr && protection == Protection::kNone) {
    const std::string path = fmt::format("/metadata/ownerReferences/{}", controller - applied.owners.data());
    patch.push_back(json::Object{{"op", "test"}, {"path", path + "/uid"}, {"value", controller->uid}});
    patch.push_back(json::Object{{"op", "replace"}, {"path", path + "/controller"}, {"value", false}});
  }
  return patch;
}

}  // namespace

Progress Applier::Run(bool repair_all) {
  Progress result = {Progress::kReady};
  for (size_t index = 0; index < in_.content.phases.size(); ++index) {
    Progress progress = RunPhase(index);
    if (progress.state == Progress::kUnknown) return progress;
    const bool is_worse = progress.state == Progress::kRetrying && result.state == Progress::kProbeFailing;
    if (result.state == Progress::kReady || is_worse) result = std::move(progress);
    if (result.state != Progress::kReady && !repair_all) break;
  }
  return result;
}

Progress Applier::RunPhase(size_t index) {
  std::vector<Step> steps;
  if (std::optional<Progress> obstacle = LookUp(in_.content.phases[index], steps)) {
    if (obstacle->state == Progress::kRetrying)
      obstacle->message = fmt::format("phase {} validation error: {}", index, obstacle->message);
    return *std::move(obstacle);
  }
  for (int round = 0; round < kMaxRounds; ++round) {
    std::vector<std::string> collisions;
    for (Step& step : steps) {
      if (const absl::Status decided = Decide(step); !decided.ok())
        return {Progress::kRetrying, std::string(decided.message())};
      if (step.collision.empty()) continue;
      collisions.push_back(
          fmt::format("Object {} already exists. Conflicting Owner: {}", step.ref.ToText(), step.collision));
    }
    if (!collisions.empty()) {
      return {Progress::kRetrying,
              fmt::format("{} in phase {}\n{}", kCollisionPrefix, index, fmt::join(collisions, "\n"))};
    }
    // The dry run keeps a phase from being half applied, which a single write cannot be.
    const bool rehearse = std::ranges::count_if(steps, &Step::needs_write) > 1;
    absl::StatusOr<bool> as_expected = rehearse ? Write(steps, true) : true;
    if (as_expected.value_or(false)) as_expected = Write(steps, false);
    if (!as_expected.ok()) {
      return {Progress::kRetrying, fmt::format("phase {} validation error: {}", index, as_expected.status())};
    }
    if (*as_expected) return Probe(steps);
  }
  return {Progress::kRetrying,
          fmt::format("the objects of phase {} keep changing while they are applied", index)};
}

std::optional<Progress> Applier::LookUp(Phase& phase, std::vector<Step>& steps) {
  for (Item& item : phase.items) {
    Step& step = steps.emplace_back(Step{
        .item = &item, .ref = item.ref, .projection = {in_.probes.FieldsFor(item.ref.gvk), kFieldManager}});
    kube::Projection mirrored = step.projection;
    if (item.ref.gvk == kube::kSecretKind) mirrored.fields.clear();
    step.mirror = &in_.installed.Of({.gvk = item.ref.gvk, .label_selector = kOwnerUidLabel}, mirrored);
  }
  std::set<std::string> missing_kinds;
  for (Step& step : steps) {
    if (!step.mirror->AwaitSynced(step.mirror->problem().empty() ? kSyncPatience : absl::ZeroDuration())) {
      return Progress{Progress::kUnknown, step.mirror->problem()};
    }
    if (step.mirror->state() == mirror::State::kAbsent) {
      missing_kinds.insert(fmt::format("{} ({})", step.ref.gvk.kind, step.ref.gvk.ApiVersion()));
      continue;
    }
    const absl::StatusOr<kube::Resource> resource = in_.actor.Discover(step.ref.gvk);
    if (!resource.ok()) return Progress{Progress::kUnknown, std::string(resource.status().message())};
    if (!resource->namespaced) step.ref.ns.clear();
    step.live = step.mirror->Find(step.ref.name, step.ref.ns);
  }
  if (missing_kinds.empty()) return std::nullopt;
  return Progress{Progress::kRetrying, fmt::format("the cluster does not serve {}; install the API first",
                                                   fmt::join(missing_kinds, ", "))};
}

absl::Status Applier::Decide(Step& step) {
  Item& item = *step.item;
  step.needs_write = !step.live;
  step.collision.clear();
  if (step.live) {
    const kube::Object& live = *step.live;
    Verdict verdict = Judge(live, in_.claimant, item.protection, item.hash);
    step.collision = std::move(verdict.holder);
    if (live.deleted || verdict.kind == Verdict::kNewer || verdict.kind == Verdict::kCollide)
      return absl::OkStatus();
    const bool is_stamped = verdict.kind == Verdict::kOurs &&
                            StampOf(live, kContentHashAnnotation) == item.hash &&
                            !live.annotations.contains(kReleasedAnnotation);
    if (is_stamped && !item.whole_fields) {
      RETURN_IF_ERROR(in_.restore_objects());
      if (CoversDeclaredFields(json::Parse(live.managed_fields).value_or(nullptr), item.object))
        item.whole_fields = FieldsHash(live);
    }
    step.needs_write = !is_stamped || item.whole_fields != FieldsHash(live);
  }
  return step.needs_write ? in_.restore_objects() : absl::OkStatus();
}

absl::StatusOr<bool> Applier::Write(std::vector<Step>& steps, bool dry_run) {
  std::vector<Step*> senders;
  std::vector<kube::Call> calls;
  for (Step& step : steps) {
    if (!step.needs_write) continue;
    senders.push_back(&step);
    kube::Call& call = calls.emplace_back(ApplyCall(*step.item, step.ref, step.live.get()));
    call.metadata_only = dry_run;
    if (dry_run) call.query["dryRun"] = "All";
  }
  const std::vector<absl::StatusOr<std::string>> replies = in_.actor.SendAll(std::move(calls));
  std::vector<Step*> surprised;
  std::vector<std::string> errors;
  for (size_t i = 0; i < replies.size(); ++i) {
    const absl::Status status =
        replies[i].ok() && !dry_run ? Accept(*senders[i], *replies[i]) : replies[i].status();
    if (absl::IsAborted(status)) {
      surprised.push_back(senders[i]);
    } else if (!status.ok()) {
      errors.push_back(fmt::format("Object {}: {}", senders[i]->ref.ToText(), status));
    }
  }
  if (!errors.empty()) return absl::UnknownError(fmt::format("{}", fmt::join(errors, "\n")));
  RETURN_IF_ERROR(ReadLive(surprised));
  return surprised.empty();
}

absl::Status Applier::Accept(Step& step, const std::string& reply) {
  ASSIGN_OR_RETURN(kube::Object applied, kube::ReadObject(reply, step.projection));
  if (const json::Array patch = TakeOverPatch(applied, step.item->protection); !patch.empty()) {
    ASSIGN_OR_RETURN(const std::string patched,
                     in_.actor.Send(kube::JsonPatch(step.ref, json::Serialize(patch))));
    ASSIGN_OR_RETURN(applied, kube::ReadObject(patched, step.projection));
  }
  // An admission webhook could strip the label, and then the mirror would never show the write.
  if (applied.labels.contains(kOwnerUidLabel)) in_.pass.Wrote(*step.mirror, applied);
  if (!step.live || step.live->resource_version != applied.resource_version) written_.push_back(step.ref);
  has_advanced_ |= !step.item->whole_fields.has_value();
  step.item->whole_fields = FieldsHash(applied);
  step.live = std::make_shared<kube::Object>(std::move(applied));
  return absl::OkStatus();
}

absl::Status Applier::ReadLive(const std::vector<Step*>& steps) {
  std::vector<kube::Call> calls;
  calls.reserve(steps.size());
  for (const Step* step : steps) calls.push_back(kube::Get(step->ref));
  const std::vector<absl::StatusOr<std::string>> replies = in_.actor.SendAll(std::move(calls));
  for (size_t i = 0; i < replies.size(); ++i) {
    steps[i]->live = nullptr;
    if (absl::IsNotFound(replies[i].status())) continue;
    RETURN_IF_ERROR(Prefixed("Object " + steps[i]->ref.ToText(), replies[i].status()));
    ASSIGN_OR_RETURN(kube::Object live, kube::ReadObject(*replies[i], steps[i]->projection));
    steps[i]->live = std::make_shared<kube::Object>(std::move(live));
    RETURN_IF_ERROR(Prefixed("Object " + steps[i]->ref.ToText(), Inherit(*steps[i], *replies[i])));
  }
  return absl::OkStatus();
}

absl::Status Applier::Inherit(Step& step, const std::string& reply) {
  const Claimant& claimant = in_.claimant;
  if (step.live->labels.contains(kOwnerUidLabel) ||
      !IsFromOlm(*step.live, claimant.owner, claimant.owner_uids))
    return absl::OkStatus();
  RETURN_IF_ERROR(in_.before_inheriting());
  ASSIGN_OR_RETURN(const json::Value whole, json::Parse(reply));
  const json::Value patch = HandoverPatch(whole, claimant.owner, claimant.owner_uids);
  ASSIGN_OR_RETURN(const std::string patched,
                   in_.actor.Send(kube::MergePatch(step.ref, json::Serialize(patch))));
  ASSIGN_OR_RETURN(kube::Object live, kube::ReadObject(patched, step.projection));
  step.live = std::make_shared<kube::Object>(std::move(live));
  return absl::OkStatus();
}

// An API server that restarts between accepting a CRD's names and establishing it takes the CRD up again only
// when it changes, or after five minutes.
absl::Status Applier::NudgeCrd(const Step& step) {
  constexpr absl::Duration kPatience = absl::Seconds(6);  // Several API servers take five on purpose.
  if (step.ref.gvk != kube::kCrdKind || !step.live || step.live->deleted) return absl::OkStatus();
  const conditions::Conditions said =
      conditions::FromJson(json::Items(controller::FieldsOf(*step.live, "status.conditions")));
  if (!conditions::IsTrue(said, "NamesAccepted") || conditions::IsTrue(said, "Established"))
    return absl::OkStatus();
  const absl::Time due =
      ParseTimestamp(Lookup(step.live->annotations, kNudgedAnnotation)).value_or(step.live->created) +
      kPatience;
  const absl::Time now = absl::Now();
  if (now < due) {
    recheck_at_ = std::min(recheck_at_, due);
    return absl::OkStatus();
  }
  json::Value patch;
  json::Edit(patch, "metadata")["resourceVersion"] = step.live->resource_version;
  json::Edit(patch, "metadata.annotations")[kNudgedAnnotation] = FormatTimestamp(now);
  const absl::Status sent = in_.actor.Send(kube::MergePatch(step.ref, json::Serialize(patch))).status();
  return absl::IsAborted(sent) ? absl::OkStatus() : sent;
}

Progress Applier::Probe(std::vector<Step>& steps) {
  std::vector<Step*> unmirrored;  // Secrets whose content a probe reads.
  for (Step& step : steps) {
    if (step.projection != step.mirror->projection()) unmirrored.push_back(&step);
  }
  if (const absl::Status read = ReadLive(unmirrored); !read.ok())
    return {Progress::kRetrying, std::string(read.message())};
  for (const Step& step : steps) {
    std::vector<std::string> failures =
        step.live ? in_.probes.Failures(step.ref.gvk, *step.live) : std::vector<std::string>{"it is gone"};
    if (failures.empty()) continue;
    if (const absl::Status nudged = NudgeCrd(step); !nudged.ok())
      return {Progress::kRetrying, std::string(nudged.message())};
    if (step.ref.gvk == kube::kSecretKind)
      failures = {"it fails a probe"};  // The details would quote its data.
    return {Progress::kProbeFailing,
            fmt::format("Object {}: {}", step.ref.ToText(), fmt::join(failures, " and "))};
  }
  return {Progress::kReady};
}

}  // namespace chandler::rollout
