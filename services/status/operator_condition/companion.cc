#include "services/status/operator_condition/companion.h"

#include "libs/olm_v0/csv.h"
#include "libs/operator_condition/objects.h"
#include "services/status/operator_condition/edits.h"
#include "services/status/operator_condition/keys.h"

namespace chandler::csv_conditions {
namespace {

using Editor = std::function<void(json::Value&)>;

kube::Query Managed(const kube::Gvk& gvk) {
  return {.gvk = gvk, .label_selector = fmt::format("{}=true", olm_v0::kManagedLabel)};
}

// Whether the mirrored object exists and `edit` leaves it as it is.
bool IsInOrder(const kube::ObjectPtr& object, const Editor& edit) {
  if (!object) return false;
  json::Value view = controller::FieldsOf(*object);
  json::Edit(view, "metadata.labels") = json::ToObject(object->labels);
  json::Array& owners = json::Edit(view, "metadata")["ownerReferences"].emplace_array();
  for (const kube::OwnerReference& owner : object->owners) {
    owners.emplace_back(
        json::Object{{"kind", owner.kind}, {"uid", owner.uid}, {"controller", owner.controller}});
  }
  json::Value edited = view;
  edit(edited);
  return edited == view;
}

// Null if there is no such object.
absl::StatusOr<json::Value> ReadLive(kube::Client& client, const kube::Ref& ref) {
  absl::StatusOr<json::Value> live = client.ReadJson(kube::Get(ref));
  if (absl::IsNotFound(live.status())) return json::Value();
  return live;
}

// Replaces `live` with its edited self, unless it has changed since. If it is null, creates `fresh` instead.
absl::StatusOr<kube::Object> Save(const mirror::Mirror& mirror, const kube::Ref& ref, const json::Value& live,
                                  const json::Value& fresh, const Editor& edit, controller::Pass& pass) {
  json::Value body = live.is_null() ? fresh : live;
  edit(body);
  if (body == live) return kube::ReadObject(json::Serialize(live), mirror.projection());
  return pass.Write(mirror, (live.is_null() ? kube::Create : kube::Replace)(ref, json::Serialize(body)));
}

}  // namespace

Companion::Companion(mirror::Mirror& csvs, mirror::Mirror& conditions, const mirror::Channel& watcher,
                     kube::Client& client, controller::Leader& leader, controller::Events& events)
    : csvs_(csvs),
      conditions_(conditions),
      events_(events),
      roles_(watcher, Managed(operator_condition::kRoleKind), {.fields = {"rules"}}),
      bindings_(watcher, Managed(operator_condition::kRoleBindingKind), {.fields = {"roleRef", "subjects"}}),
      deployments_(watcher, Managed({"apps", "v1", "Deployment"}),
                   {.fields = {"spec.template.spec.containers"}}),
      controller_({.name = "operator-condition-generator", .workers = 4, .leader = &leader}, client,
                  std::bind_front(&Companion::Reconcile, this)) {
  for (mirror::Mirror* mirror : {&csvs, &conditions, &roles_, &bindings_}) controller_.Watch(*mirror, ByKey);
  controller_.Watch(deployments_, controller::ByIndex([](const kube::Object& deployment) {
                      return Key(deployment.ns, OwningCsv(deployment));
                    }));
  controller_.Start();
}

absl::StatusOr<controller::Outcome> Companion::Reconcile(const std::string& key, controller::Pass& pass) {
  const kube::ObjectPtr csv = FindKey(csvs_, key);
  if (!csv || csv->deleted) return controller::Outcome::Done();
  const json::Value fields = controller::FieldsOf(*csv);
  if (olm_v0::IsCopy(*csv, fields)) return controller::Outcome::Done();

  const json::Value& strategy = json::At(fields, "spec.install.spec");
  const std::vector<std::string> deployments = operator_condition::DeploymentsOfStrategy(strategy);
  const operator_condition::Objects wanted = operator_condition::MakeObjects(
      csv->ns, csv->name, operator_condition::AccountsOfStrategy(strategy), deployments);
  ASSIGN_OR_RETURN(const kube::Object condition, KeepCondition(*csv, wanted.condition, pass));
  if (condition.deleted || BelongsToExtension(condition)) return controller::Outcome::Done();

  // A binding to someone else's Role would hand that Role's rights to the operator.
  absl::Status status = KeepRbac(roles_, condition, wanted.role, pass);
  if (status.ok()) status = KeepRbac(bindings_, condition, wanted.role_binding, pass);
  for (const std::string& deployment : deployments) status.Update(KeepVariable(*csv, deployment, pass));
  RETURN_IF_ERROR(status);
  return controller::Outcome::Done();
}

absl::StatusOr<kube::Object> Companion::KeepCondition(const kube::Object& csv, const json::Value& wanted,
                                                      controller::Pass& pass) {
  const Editor edit = [&](json::Value& object) { EditCondition(object, wanted, csv); };
  const kube::ObjectPtr known = conditions_.Find(csv.name, csv.ns);
  if (known && (BelongsToExtension(*known) || IsInOrder(known, edit))) return *known;
  const kube::Ref ref = conditions_.RefOf(csv);
  if (!known) return Save(conditions_, ref, nullptr, wanted, edit, pass);
  ASSIGN_OR_RETURN(const json::Value live, ReadLive(pass.client(), ref));
  if (!live.is_null() && json::Text(live, "metadata.resourceVersion") != known->resource_version) {
    return absl::AbortedError("the OperatorCondition has just changed");
  }
  return Save(conditions_, ref, live, wanted, edit, pass);
}

absl::Status Companion::KeepRbac(const mirror::Mirror& mirror, const kube::Object& condition,
                                 const json::Value& wanted, controller::Pass& pass) {
  const Editor edit = [&](json::Value& object) { EditRbac(object, wanted, condition); };
  if (IsInOrder(mirror.Find(condition.name, condition.ns), edit)) return absl::OkStatus();
  const kube::Ref ref = mirror.RefOf(condition);
  ASSIGN_OR_RETURN(json::Value live, ReadLive(pass.client(), ref));
  if (!live.is_null() && !BelongsToCondition(live, condition.name)) {
    const std::string note =
        fmt::format("{} exists and belongs to someone else; delete it to go on", ref.ToText());
    events_.Record({conditions_.RefOf(condition), condition.uid, "Conflict", note, /*is_warning=*/true});
    return absl::FailedPreconditionError(note);
  }
  if (!live.is_null() && json::At(live, "roleRef") != json::At(wanted, "roleRef")) {  // It is immutable.
    RETURN_IF_ERROR(pass.client().Send(
        kube::Delete(ref, json::Text(live, "metadata.uid"), json::Text(live, "metadata.resourceVersion"))));
    live = nullptr;
  }
  return Prefixed(ref.ToText(), Save(mirror, ref, live, wanted, edit, pass).status());
}

absl::Status Companion::KeepVariable(const kube::Object& csv, const std::string& deployment,
                                     controller::Pass& pass) {
  const kube::ObjectPtr known = deployments_.Find(deployment, csv.ns);
  if (!known || OwningCsv(*known) != csv.name) return absl::OkStatus();
  json::Value fields = controller::FieldsOf(*known);
  if (!operator_condition::SetVariable(fields, csv.name)) return absl::OkStatus();
  json::Edit(fields, "metadata")["resourceVersion"] = known->resource_version;
  const kube::Ref ref = deployments_.RefOf(*known);
  return Prefixed(ref.ToText(),
                  pass.Write(deployments_, kube::MergePatch(ref, json::Serialize(fields))).status());
}

}  // namespace chandler::csv_conditions
