#include "services/status/adoption/ties.h"

#include "libs/common/controller/pass.h"
#include "libs/olm_v0/csv.h"

namespace chandler::adoption {
namespace {

std::string ByOwnerUid(std::string_view uid) { return fmt::format("uid {}", uid); }
std::string ByOwnerLabels(std::string_view ns, std::string_view name) {
  return fmt::format("owner {}/{}", ns, name);
}
std::string PlansOf(std::string_view ns, std::string_view name) {
  return fmt::format("plans {}/{}", ns, name);
}

void AddOwners(const kube::Object& object, Ties& ties) {
  for (const kube::OwnerReference& owner : object.owners) {
    ties.handles.push_back(ByOwnerUid(owner.uid));
    if (owner.kind == olm_v0::kCsvKind.kind) ties.outlives_claims = true;
  }
  const std::string_view ns = Lookup(object.labels, olm_v0::kOwnerNamespaceLabel);
  const std::string_view name = Lookup(object.labels, olm_v0::kOwnerLabel);
  if (Lookup(object.labels, olm_v0::kOwnerKindLabel) != olm_v0::kCsvKind.kind || ns.empty() || name.empty())
    return;
  ties.handles.push_back(ByOwnerLabels(ns, name));
  ties.outlives_claims = true;
}

void AddSubscription(const kube::Object& subscription, Ties& ties) {
  const json::Value fields = controller::FieldsOf(subscription);
  const std::string_view package = json::Text(fields, "spec.name");
  if (package.empty()) return;
  const std::string uncut =
      subscription.ns.empty() ? std::string(package) : fmt::format("{}.{}", package, subscription.ns);
  const absl::StatusOr<std::string> name = FitToLabel(uncut);
  if (!name.ok()) {
    ties.problem = fmt::format("{}: {}", name.status(), Quote(uncut));
    return;
  }
  if (!CanNameOperator(*name))
    ties.problem = fmt::format("{} cannot be the name of an Operator", Quote(*name));
  ties.namesakes = "namesakes " + *name;
  ties.claims.push_back({ties.namesakes, uncut});
  ties.claims.push_back({IdOf("Subscription", subscription.ns, subscription.name), *name});
  if (const std::string_view csv = json::Text(fields, "status.installedCSV"); !csv.empty())
    ties.claims.push_back({IdOf(olm_v0::kCsvKind.kind, subscription.ns, csv), *name});
  if (const json::Value& plan = json::At(fields, "status.installPlanRef"); plan.is_object()) {
    const std::string_view ns = json::Text(plan, "namespace");
    ties.claims.push_back({IdOf("InstallPlan", ns, json::Text(plan, "name")), *name});
    ties.claims.push_back({PlansOf(ns, *name), *name});
  }
}

void AddCsv(const kube::Object& csv, Ties& ties) {
  const json::Value fields = controller::FieldsOf(csv);
  ties.is_copy = olm_v0::IsCopy(csv, fields);
  if (ties.is_copy) return;
  for (const std::string& name : ties.labelled) {
    ties.claims.push_back({ByOwnerUid(csv.uid), name});
    ties.claims.push_back({ByOwnerLabels(csv.ns, csv.name), name});
    for (const json::Value& crd : json::Items(fields, "spec.customresourcedefinitions.owned"))
      ties.claims.push_back({IdOf(kube::kCrdKind.kind, "", json::Text(crd, "name")), name});
  }
}

}  // namespace

Ties TiesOf(const Component& component) {
  const kube::Object& object = *component.object;
  const std::string& kind = component.kind->name();
  Ties ties = {.labelled = OperatorsOf(object), .applied = AppliedOperatorsOf(object)};
  AddOwners(object, ties);
  if (kind == "Subscription") {
    AddSubscription(object, ties);
  } else if (kind == olm_v0::kCsvKind.kind) {
    AddCsv(object, ties);
  } else if (kind == "InstallPlan") {
    for (const std::string& name : ties.labelled) ties.successors.push_back(PlansOf(object.ns, name));
  } else if (kind != kube::kCrdKind.kind) {
    return ties;
  }
  ties.handles.push_back(IdOf(kind, object.ns, object.name));
  ties.outlives_claims = true;
  return ties;
}

}  // namespace chandler::adoption
