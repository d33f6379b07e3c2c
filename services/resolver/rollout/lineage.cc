#include "services/resolver/rollout/lineage.h"

#include "libs/common/controller/pass.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {
namespace {

absl::StatusOr<std::optional<kube::Object>> ReadIfPresent(kube::Client& client, kube::Ref ref) {
  absl::StatusOr<kube::Object> object = client.Read(kube::GetMetadata(std::move(ref)));
  if (kube::IsGone(object.status())) return std::nullopt;
  RETURN_IF_ERROR(object);
  return *std::move(object);
}

kube::Ref WitnessOf(const Revision& revision, const std::string& system_namespace) {
  return {{"", "v1", "ConfigMap"}, system_namespace, "orphan-witness-" + revision.object.uid};
}

bool IsFromDeployment(const Revision& revision) {
  return revision.object.labels.contains(kTemplateHashLabel);
}

}  // namespace

kube::Ref TopOwnerOf(const Revision& revision) {
  if (!IsFromDeployment(revision)) return {kSetKind, "", revision.object.name};
  if (revision.owner.kind == kBundleDeploymentKind.kind)
    return {kBundleDeploymentKind, "", revision.owner.name};
  return {{kSetKind.group, kSetKind.version, revision.owner.kind}, "", revision.owner.name};
}

absl::StatusOr<bool> MustLeaveObjects(kube::Client& client, const Revision& revision,
                                      const std::string& system_namespace) {
  if (!IsFromDeployment(revision)) {
    if (revision.object.HasFinalizer(kOrphanFinalizer)) return true;
    ASSIGN_OR_RETURN(const std::optional<kube::Object> witness,
                     ReadIfPresent(client, WitnessOf(revision, system_namespace)));
    return witness && !witness->IsOwnedBy(revision.object.uid);
  }
  const kube::OwnerReference* parent = revision.object.Controller();
  if (parent == nullptr) return true;  // Its deployment was deleted with the orphan policy.
  for (const kube::Ref& ref :
       std::set<kube::Ref>{TopOwnerOf(revision), {kDeploymentKind, "", parent->name}}) {
    ASSIGN_OR_RETURN(const std::optional<kube::Object> keeper, ReadIfPresent(client, ref));
    if (keeper && (!keeper->deleted || keeper->HasFinalizer(kOrphanFinalizer))) return true;
  }
  return false;
}

absl::StatusOr<bool> WantsDataDeleted(kube::Client& client, const Revision& revision) {
  ASSIGN_OR_RETURN(const std::optional<kube::Object> top, ReadIfPresent(client, TopOwnerOf(revision)));
  // A later owner of the same name has no say over this one's data.
  return top && (top->uid == revision.owner.uid || top->uid == revision.object.uid) &&
         Lookup(top->annotations, kUninstallAnnotation) == kDeleteData;
}

absl::Status CreateOrphanWitness(kube::Client& client, const Revision& revision,
                                 const std::string& system_namespace) {
  if (IsFromDeployment(revision)) return absl::OkStatus();
  const kube::Ref ref = WitnessOf(revision, system_namespace);
  json::Value witness = json::Object{{"apiVersion", "v1"}, {"kind", ref.gvk.kind}};
  json::Edit(witness, "metadata")["name"] = ref.name;
  json::Edit(witness, "metadata")["ownerReferences"].emplace_array().push_back(
      controller::ControllerReference(kSetKind, revision.object));
  const absl::Status created = client.Send(kube::Create(ref, json::Serialize(witness))).status();
  return absl::IsAlreadyExists(created) ? absl::OkStatus() : created;
}

absl::Status DeleteOrphanWitness(kube::Client& client, const Revision& revision,
                                 const std::string& system_namespace) {
  if (IsFromDeployment(revision)) return absl::OkStatus();
  const kube::Ref ref = WitnessOf(revision, system_namespace);
  ASSIGN_OR_RETURN(const std::optional<kube::Object> witness, ReadIfPresent(client, ref));
  const absl::Status deleted =
      witness ? client.Send(kube::Delete(ref, witness->uid)).status() : absl::OkStatus();
  return kube::IsGone(deleted) ? absl::OkStatus() : deleted;
}

}  // namespace chandler::rollout
