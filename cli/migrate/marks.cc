#include "cli/migrate/marks.h"

#include <algorithm>

#include "cli/migrate/olm_v0.h"
#include "services/resolver/rollout/field_set.h"
#include "services/resolver/rollout/names.h"

namespace chandler::migrate {
namespace {

bool IsV0Label(std::string_view key) {
  return key.starts_with(olm_v0::kComponentLabelPrefix) || key.starts_with(olm_v0::kOwnerLabel) ||
         key == olm_v0::kCopiedFromLabel || key.starts_with("olm.webhook-description-") ||
         key == olm_v0::kManagedLabel || key == "olm.deployment-spec-hash" || key == "olm.permissions.hash";
}

// While OLM v0 runs, it overwrites the Role and RoleBinding of any OperatorCondition unless they have its
// label and name the condition as an owner. They keep both.
bool IsConditionRbac(const Move& move, const kube::Ref& ref) {
  return (ref.gvk == kRoleKind || ref.gvk == kRoleBindingKind) && ref.ns == move.ns() &&
         ref.name == move.csv();
}

void Annotate(const json::Value& live, std::string_view key, std::string_view text, json::Value& patch) {
  if (AnnotationOf(live, key) != text) json::Edit(patch, "metadata.annotations")[key] = text;
}

json::Value WithoutMarks(const Move& move, const kube::Ref& ref, const json::Value& live) {
  json::Value patch;
  for (const auto& label : json::Members(live, "metadata.labels")) {
    if (IsV0Label(label.key()) && !(label.key() == olm_v0::kManagedLabel && IsConditionRbac(move, ref)))
      json::Edit(patch, "metadata.labels")[label.key()] = nullptr;
  }
  for (const auto& annotation : json::Members(live, "metadata.annotations")) {
    const std::string_view key = annotation.key();
    if (key != "olmcahash" && !key.starts_with("operatorframework.io/installed-alongside-")) continue;
    json::Edit(patch, "metadata.annotations")[key] = nullptr;
    if (ref.gvk == kube::kSecretKind) json::Edit(patch, "data")["olmCAKey"] = nullptr;
  }
  json::Array owners;
  for (json::Value owner : json::Items(live, "metadata.ownerReferences")) {
    if (json::Text(owner, "kind") == olm_v0::kCsvKind.kind) continue;
    if (IsConditionRbac(move, ref)) json::Edit(owner)["controller"] = false;
    owners.push_back(std::move(owner));
  }
  if (owners != json::Items(live, "metadata.ownerReferences"))
    json::Edit(patch, "metadata")["ownerReferences"] = std::move(owners);
  return patch;
}

void FoldManagers(const json::Value& live, const kube::Gvk& gvk, json::Value& patch) {
  json::Array entries;
  json::Value fields;
  for (const json::Value& entry : json::Items(live, "metadata.managedFields")) {
    if (IsV0Manager(json::Text(entry, "manager")) && json::Text(entry, "subresource").empty()) {
      rollout::AddFields(json::At(entry, "fieldsV1"), fields);
    } else {
      entries.push_back(entry);
    }
  }
  if (fields.is_null()) return;
  // Conversion needs the old CA until the provider fills in its own.
  constexpr std::string_view kClientConfig = "f:spec.f:conversion.f:webhook.f:clientConfig";
  if (!json::At(fields, kClientConfig).is_null()) json::Edit(fields, kClientConfig).erase("f:caBundle");
  entries.push_back(json::Object{{"manager", rollout::kFieldManager},
                                 {"operation", "Apply"},
                                 {"apiVersion", gvk.ApiVersion()},
                                 {"fieldsType", "FieldsV1"},
                                 {"fieldsV1", std::move(fields)}});
  json::Edit(patch, "metadata")["managedFields"] = std::move(entries);
}

}  // namespace

bool IsAdopted(const json::Value& live) { return !LabelOf(live, rollout::kOwnerUidLabel).empty(); }

json::Value PausingPatch(const json::Value& csv) {
  constexpr std::string_view kReason = "InstallComponentFailedNoRetry";
  if (json::Text(csv, "status.reason") == kReason && json::Text(csv, "status.phase") == "Succeeded")
    return nullptr;
  json::Value patch;
  // In the phase Failed, any change to the namespace's RBAC would wake it.
  json::Edit(patch, "status") = {
      {"phase", "Succeeded"},
      {"reason", kReason},
      {"message", "paused by 'chandler migrate', which hands it to a ClusterExtension"}};
  return patch;
}

json::Value DetachingPatch(const Move& move, const kube::Ref& ref, const json::Value& live) {
  // OLM v0 gives the OperatorCondition back to the CSV for as long as that exists.
  if (IsAdopted(live) || ref.gvk == operator_condition::kKind) return nullptr;
  json::Value patch = WithoutMarks(move, ref, live);
  if (std::ranges::count(move.discarded, ref) + std::ranges::count(move.reissued, ref) >
      std::ranges::count(move.adopted, ref))
    Annotate(live, kSupersededAnnotation, move.name(), patch);
  // They serve until the extension's own do, and the certificate changes before that.
  if (ref.gvk.kind.ends_with("WebhookConfiguration") && std::ranges::count(move.discarded, ref) > 0) {
    for (const auto& [key, text] : move.trust) Annotate(live, key, text, patch);
  }
  return patch;
}

json::Value ReleasingPatch(const Move& move, const kube::Ref& ref, const json::Value& live) {
  if (IsAdopted(live)) return nullptr;
  json::Value patch = WithoutMarks(move, ref, live);
  Annotate(live, rollout::kReleasedAnnotation, move.package(), patch);
  if (!IsConditionRbac(move, ref)) FoldManagers(live, ref.gvk, patch);
  return patch;
}

}  // namespace chandler::migrate
