#include "services/status/operator_condition/edits.h"

#include <algorithm>

#include "libs/common/controller/pass.h"
#include "libs/olm_v0/csv.h"
#include "libs/operator_condition/objects.h"

namespace chandler::csv_conditions {
namespace {

// Replaces the references to owners of that kind.
void SetOwner(json::Value& live, const kube::Gvk& gvk, const kube::Object& owner) {
  json::Array references;
  for (const json::Value& reference : json::Items(live, "metadata.ownerReferences")) {
    if (json::Text(reference, "uid") == owner.uid && json::Flag(reference, "controller")) return;
    if (json::Text(reference, "kind") != gvk.kind) references.push_back(reference);
  }
  json::Object reference = controller::ControllerReference(gvk, owner);
  reference["blockOwnerDeletion"] = false;
  references.emplace_back(std::move(reference));
  json::Edit(live, "metadata")["ownerReferences"] = std::move(references);
}

// An absent list and an empty one are the same.
void SetList(json::Object& parent, std::string_view field, const json::Array& list) {
  const json::Value* old = parent.if_contains(field);
  if (old == nullptr ? !list.empty() : json::Items(*old) != list) parent[field] = list;
}

}  // namespace

void EditCondition(json::Value& live, const json::Value& wanted, const kube::Object& csv) {
  SetOwner(live, olm_v0::kCsvKind, csv);
  const auto without_repeats = operator_condition::Accounts(json::Texts(live, "spec.serviceAccounts"), {});
  if (without_repeats != json::Texts(wanted, "spec.serviceAccounts")) {
    json::Edit(live, "spec")["serviceAccounts"] = json::Items(wanted, "spec.serviceAccounts");
  }
  if (json::Items(live, "spec.deployments") != json::Items(wanted, "spec.deployments")) {
    json::Edit(live, "spec")["deployments"] = json::Items(wanted, "spec.deployments");
  }
}

void EditRbac(json::Value& live, const json::Value& wanted, const kube::Object& condition) {
  SetOwner(live, operator_condition::kKind, condition);
  json::Edit(live, "metadata.labels")[olm_v0::kManagedLabel] = "true";
  for (const std::string_view list : {"rules", "subjects"})
    SetList(json::Edit(live), list, json::Items(wanted, list));
  if (const json::Value& role = json::At(wanted, "roleRef"); !role.is_null())
    json::Edit(live)["roleRef"] = role;
}

bool BelongsToCondition(const json::Value& live, std::string_view name) {
  return std::ranges::any_of(json::Items(live, "metadata.ownerReferences"), [&](const json::Value& owner) {
    return json::Text(owner, "kind") == operator_condition::kKind.kind && json::Text(owner, "name") == name;
  });
}

std::string_view OwningCsv(const kube::Object& object) {
  const auto owner = std::ranges::find(object.owners, olm_v0::kCsvKind.kind, &kube::OwnerReference::kind);
  return owner == object.owners.end() ? std::string_view() : owner->name;
}

}  // namespace chandler::csv_conditions
