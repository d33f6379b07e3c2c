#include "services/resolver/rollout/deployment_controller.h"

#include <ranges>

#include <absl/time/clock.h>

#include "libs/common/base/digest.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/progress.h"

namespace chandler::rollout {
namespace {

constexpr int kDeploymentWorkers = 4;

// The fields of a template that can change without a new revision.
constexpr std::array<const char*, 2> kMutableFields = {"progressDeadlineMinutes", "progressionProbes"};

// The set that the deployment's template stands for, without a name or number.
json::Value DesiredSet(const kube::Object& deployment, const json::Value& set_template) {
  json::Value set = set_template;
  json::Object& labels = json::Edit(set, "metadata.labels");
  for (const auto& [key, value] : Owner::Of(deployment, kDeploymentKind).Labels()) labels[key] = value;
  json::Value fixed = set;
  json::Edit(fixed, "metadata").erase("annotations");
  for (const char* field : kMutableFields) json::Edit(fixed, "spec").erase(field);
  labels[kTemplateHashLabel] = Sha256Hex(json::Serialize(fixed)).substr(0, 16);
  json::Edit(set, "metadata")["ownerReferences"].emplace_array().push_back(
      controller::ControllerReference(kDeploymentKind, deployment));
  return set;
}

kube::Call CreateSet(json::Value set, const std::string& deployment_name, int64_t number) {
  json::Edit(set).insert({{"apiVersion", kSetKind.ApiVersion()}, {"kind", kSetKind.kind}});
  json::Edit(set, "metadata")["name"] = fmt::format("{}-{}", deployment_name, number);
  json::Edit(set, "metadata")["finalizers"] = json::ToArray({kTeardownFinalizer});
  json::Edit(set, "spec").insert({{"lifecycleState", "Active"}, {"revision", number}});
  return kube::Create({kSetKind}, json::Serialize(set));
}

// Null if the revision is as `desired` already. Annotations that others added stay.
json::Value InPlaceChanges(const Revision& revision, const json::Value& desired,
                           const kube::Object& deployment) {
  json::Value patch;
  const TextMap annotations = json::TextMembers(desired, "metadata.annotations");
  for (const auto& [key, text] : revision.object.annotations) {
    const bool is_ours = key.starts_with("olm.") || key.starts_with("chandler.dev/");
    if (is_ours && !annotations.contains(key)) json::Edit(patch, "metadata.annotations")[key] = nullptr;
  }
  for (const auto& [key, text] : annotations) {
    const auto stored = revision.object.annotations.find(key);
    if (stored == revision.object.annotations.end() || stored->second != text)
      json::Edit(patch, "metadata.annotations")[key] = text;
  }
  for (const char* field : kMutableFields) {
    const json::Value& wanted = json::At(json::At(desired, "spec"), field);
    if (wanted != json::At(json::At(revision.fields, "spec"), field))
      json::Edit(patch, "spec")[field] = wanted;
  }
  if (!revision.object.IsOwnedBy(deployment.uid)) {
    json::Edit(patch, "metadata")["ownerReferences"] = json::At(desired, "metadata.ownerReferences");
  }
  if (!patch.is_null()) json::Edit(patch, "metadata")["resourceVersion"] = revision.object.resource_version;
  return patch;
}

// The revisions that a ready one replaces are archived within a moment, which would outdate the status again.
absl::Time ReplacementDue(const std::vector<Revision>& revisions) {
  const conditions::Conditions& newest = revisions.back().stored_conditions;
  const bool is_replacing = revisions.back().succeeded() && conditions::IsTrue(newest, kAvailable) &&
                            std::ranges::count_if(revisions, &Revision::active) > 1;
  return is_replacing ? conditions::Find(newest, kSucceeded)->last_transition.value_or(absl::InfinitePast()) +
                            kQuietStart
                      : absl::InfinitePast();
}

absl::Status DeleteSet(kube::Client& client, const kube::Object& set) {
  const absl::Status deleted =
      client.Send(kube::Delete({kSetKind, "", set.name}, set.uid, set.resource_version)).status();
  return kube::IsGone(deleted) ? absl::OkStatus() : deleted;
}

absl::Status PruneHistory(kube::Client& client, const std::vector<Revision>& revisions, int64_t limit) {
  for (const Revision& revision : std::views::reverse(revisions)) {
    const bool is_history =
        revision.archived && !revision.object.deleted && !revision.object.HasFinalizer(kTeardownFinalizer);
    if (is_history && --limit < 0) RETURN_IF_ERROR(DeleteSet(client, revision.object));
  }
  return absl::OkStatus();
}

}  // namespace

DeploymentController::DeploymentController(Mirrors& mirrors, kube::Client& client, controller::Leader& leader)
    : mirrors_(mirrors),
      controller_({.name = "cluster-object-deployment", .workers = kDeploymentWorkers, .leader = &leader},
                  client, std::bind_front(&DeploymentController::Reconcile, this)) {
  const auto by_owner = [this](const mirror::Delta& delta) {
    std::vector<std::string> names;
    for (const kube::ObjectPtr& deployment : mirrors_.deployments.Indexed(LabelledOwnerKey(delta.Latest()))) {
      names.push_back(deployment->name);
    }
    return names;
  };
  controller_.Watch(mirrors.deployments, controller::ByName);
  controller_.Watch(mirrors.sets, by_owner);
  controller_.Watch(mirrors.secrets, by_owner);
}

absl::StatusOr<controller::Outcome> DeploymentController::Reconcile(const std::string& name,
                                                                    controller::Pass& pass) {
  const kube::ObjectPtr stored = mirrors_.deployments.Find(name);
  if (!stored) return controller::Outcome::Done();
  kube::Object deployment = *stored;
  const std::string owner_key = DeploymentOwnerKey(deployment);
  // Two that shared an owner would replace each other's revisions without end.
  for (const kube::ObjectPtr& rival : mirrors_.deployments.Indexed(owner_key)) {
    if (deployment.deleted ||
        std::tie(rival->created, rival->name) >= std::tie(deployment.created, deployment.name))
      continue;
    return absl::FailedPreconditionError(
        fmt::format("its owner labels are those of the older deployment {}", rival->name));
  }
  std::vector<Revision> revisions = ToRevisions(mirrors_.sets.Indexed(owner_key));
  if (deployment.deleted) {
    RETURN_IF_ERROR(Finalize(deployment, revisions, pass));
    return controller::Outcome::Done();
  }
  RETURN_IF_ERROR(pass.SetFinalizer(mirrors_.deployments, deployment, kTeardownFinalizer, true));

  const json::Value fields = controller::FieldsOf(deployment);
  const json::Value desired = DesiredSet(deployment, json::At(fields, "spec.template"));
  const std::string_view hash = json::Text(json::Members(desired, "metadata.labels").at(kTemplateHashLabel));
  if (revisions.empty() || !revisions.back().active() ||
      Lookup(revisions.back().object.labels, kTemplateHashLabel) != hash) {
    const int64_t highest =
        std::max(json::Integer(fields, "status.revision"), revisions.empty() ? 0 : revisions.back().number);
    ASSIGN_OR_RETURN(const kube::Object created,
                     pass.Write(mirrors_.sets, CreateSet(desired, name, highest + 1)));
    revisions.emplace_back(created);
  } else if (const json::Value patch = InPlaceChanges(revisions.back(), desired, deployment);
             !patch.is_null()) {
    ASSIGN_OR_RETURN(const kube::Object patched,
                     pass.Write(mirrors_.sets, kube::MergePatch(mirrors_.sets.RefOf(revisions.back().object),
                                                                json::Serialize(patch))));
    revisions.back() = Revision(patched);
  }
  for (Revision& older : std::span(revisions).first(revisions.size() - 1)) {
    if (older.object.deleted || older.object.Controller() != nullptr) continue;
    RETURN_IF_ERROR(pass.PatchMetadata(mirrors_.sets, older.object,
                                       {{"ownerReferences", json::At(desired, "metadata.ownerReferences")}}));
  }
  RETURN_IF_ERROR(AdoptSecrets(revisions.back(), pass));
  RETURN_IF_ERROR(PruneHistory(pass.client(), revisions, json::Integer(fields, "spec.revisionHistoryLimit")));

  if (const absl::Time due = ReplacementDue(revisions); absl::Now() < due)
    return controller::Outcome::At(due);
  // Until the newest set has spoken for its present spec, the status stays that of an older generation.
  const conditions::Condition* progressing =
      conditions::Find(revisions.back().stored_conditions, kProgressing);
  if (progressing != nullptr && progressing->observed_generation == revisions.back().object.generation) {
    RETURN_IF_ERROR(pass.SetStatus(mirrors_.deployments, deployment,
                                   DeploymentStatus(deployment, revisions, revisions.back(), absl::Now())));
  }
  return controller::Outcome::Done();
}

absl::Status DeploymentController::Finalize(kube::Object& deployment, const std::vector<Revision>& revisions,
                                            controller::Pass& pass) {
  // The garbage collector is still taking our references off the sets.
  if (deployment.HasFinalizer(kOrphanFinalizer)) return absl::OkStatus();
  bool has_sets = false;
  for (const Revision& revision : revisions) {
    if (!revision.object.IsOwnedBy(deployment.uid)) continue;
    has_sets = true;
    if (!revision.object.deleted) RETURN_IF_ERROR(DeleteSet(pass.client(), revision.object));
  }
  return has_sets ? absl::OkStatus()
                  : pass.SetFinalizer(mirrors_.deployments, deployment, kTeardownFinalizer, false);
}

// A Secret starts out owned by whoever packed it, and then by each set that refers to it.
absl::Status DeploymentController::AdoptSecrets(const Revision& revision, controller::Pass& pass) {
  for (const kube::Ref& ref : SecretsReferencedBy(revision.phases(), mirrors_.system_namespace)) {
    const kube::ObjectPtr stored = mirrors_.secrets.Find(ref.name, ref.ns);
    if (!stored || LabelledOwnerKey(*stored) != revision.owner.Key() ||
        stored->IsOwnedBy(revision.object.uid))
      continue;
    json::Array owners;
    owners.push_back(controller::ControllerReference(kSetKind, revision.object));
    for (const kube::OwnerReference& owner : stored->owners) {
      if (owner.kind != kSetKind.kind) continue;
      owners.push_back(json::Object{
          {"apiVersion", owner.api_version}, {"kind", owner.kind}, {"name", owner.name}, {"uid", owner.uid}});
    }
    json::Object metadata = {{"ownerReferences", std::move(owners)}};

    if (revision.object.name.size() <= kube::kMaxLabelValue)
      metadata["labels"] = json::Object{{kRevisionNameLabel, revision.object.name}};
    kube::Object secret = *stored;
    RETURN_IF_ERROR(pass.PatchMetadata(mirrors_.secrets, secret, std::move(metadata)));
  }
  return absl::OkStatus();
}

}  // namespace chandler::rollout
