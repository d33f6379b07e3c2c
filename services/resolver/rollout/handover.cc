#include "services/resolver/rollout/handover.h"

#include "libs/olm_v0/csv.h"
#include "services/resolver/rollout/field_set.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {
namespace {

// The Helm runtime updates under this name. The revision runtime has the same manager as we do.
constexpr char kHelmRuntimeManager[] = "operator-controller";

bool IsOlmEntry(const json::Value& entry) {
  const std::string_view manager = json::Text(entry, "manager");
  return (manager == kHelmRuntimeManager || manager == kFieldManager) &&
         json::Text(entry, "subresource").empty();
}

json::Value OlmFields(const json::Value& live) {
  json::Value fields = json::Object();
  for (const json::Value& entry : json::Items(live, "metadata.managedFields")) {
    if (IsOlmEntry(entry)) AddFields(json::At(entry, "fieldsV1"), fields);
  }
  json::Edit(fields).erase("f:status");
  json::Object annotations = json::Members(fields, "f:metadata.f:annotations");
  // These become nobody's, so that they stay on a Deployment that is stamped with labels.
  for (const char* key : {kRevisionAnnotation, kContentHashAnnotation})
    annotations.erase(fmt::format("f:{}", key));
  json::Object metadata = {{"f:labels", json::Members(fields, "f:metadata.f:labels")}};
  metadata["f:labels"].as_object()[fmt::format("f:{}", kManagedByLabel)] = json::Object();
  if (!annotations.empty()) metadata["f:annotations"] = std::move(annotations);
  json::Edit(fields)["f:metadata"] = std::move(metadata);
  return fields;
}

}  // namespace

bool IsOlmRevision(const kube::Object& set) {
  const kube::OwnerReference* controller = set.Controller();
  return controller != nullptr && controller->kind == "ClusterExtension" &&
         !set.labels.contains(kOwnerUidLabel);
}

bool IsFromOlm(const kube::Object& live, const Owner& owner, const StringSet& holder_uids) {
  const kube::OwnerReference* controller = live.Controller();
  if (controller != nullptr && holder_uids.contains(controller->uid)) return true;
  if (const std::string_view uid = Lookup(live.labels, kOwnerUidLabel); !uid.empty()) return uid == owner.uid;
  // Helm's resource policy "keep", an orphan deletion and a restored backup all leave only the labels.
  return controller == nullptr && LabelledOwnerKey(live) == owner.Key() &&
         !live.labels.contains(olm_v0::kOwnerLabel);
}

json::Value HandoverPatch(const json::Value& live, const Owner& owner, const StringSet& holder_uids) {
  const json::Value& metadata = json::At(live, "metadata");
  bool is_due = !json::Members(metadata, "labels").contains(kOwnerUidLabel);
  json::Array owners;
  for (const json::Value& reference : json::Items(metadata, "ownerReferences")) {
    if (holder_uids.contains(json::Text(reference, "uid"))) {
      is_due = true;
    } else {
      owners.push_back(reference);
    }
  }
  json::Object ours = {{"manager", kFieldManager},
                       {"operation", "Apply"},
                       {"apiVersion", json::Text(live, "apiVersion")},
                       {"fieldsType", "FieldsV1"},
                       {"fieldsV1", OlmFields(live)}};
  json::Array entries;
  for (const json::Value& entry : json::Items(metadata, "managedFields")) {
    if (IsOlmEntry(entry)) {
      ours["apiVersion"] = json::Text(entry, "apiVersion");
      is_due = is_due || json::Text(entry, "operation") != "Apply";
    } else {
      entries.push_back(entry);
    }
  }
  if (!is_due) return nullptr;
  entries.push_back(std::move(ours));
  json::Value patch;
  json::Edit(patch, "metadata") = {{"resourceVersion", json::Text(metadata, "resourceVersion")},
                                   {"labels", json::Object{{kOwnerUidLabel, owner.uid}}},
                                   {"ownerReferences", std::move(owners)},
                                   {"managedFields", std::move(entries)}};
  return patch;
}

json::Value AsOlmLeftIt(const json::Value& live, const json::Value& declared) {
  return ExtractFields(live, OlmFields(live), declared);
}

void StampDeploymentsWithLabels(Content& content) {
  for (Phase& phase : content.phases) {
    for (Item& item : phase.items) {
      if (!item.ref.gvk.Is("apps", "Deployment")) continue;
      for (const char* key : {kRevisionAnnotation, kContentHashAnnotation}) {
        json::Value stamp = json::Members(item.object, "metadata.annotations").at(key);
        json::Edit(item.object, "metadata.annotations").erase(key);
        json::Edit(item.object, "metadata.labels")[key] = std::move(stamp);
      }
    }
  }
}

std::string_view StampOf(const kube::Object& live, std::string_view key) {
  return Lookup(live.labels.contains(key) ? live.labels : live.annotations, key);
}

}  // namespace chandler::rollout
