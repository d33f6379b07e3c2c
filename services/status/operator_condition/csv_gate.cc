#include "services/status/operator_condition/csv_gate.h"

#include "libs/olm_v0/csv.h"
#include "libs/operator_condition/gate.h"
#include "services/status/operator_condition/keys.h"

namespace chandler::csv_conditions {
namespace {

constexpr char kHeldReason[] = "OperatorConditionNotUpgradeable";

std::optional<std::string> HoldBy(const kube::Object& condition) {
  return operator_condition::UpgradeHold(condition.ns, condition.name, condition.generation,
                                         controller::FieldsOf(condition));
}

}  // namespace

std::string ReplacedKey(const kube::Object& csv) {
  const json::Value fields = controller::FieldsOf(csv);
  const std::string_view replaced = json::Text(fields, "spec.replaces");
  return replaced == csv.name ? "" : Key(csv.ns, replaced);
}

CsvGate::CsvGate(mirror::Mirror& csvs, mirror::Mirror& conditions, kube::Client& client,
                 controller::Leader& leader, controller::Events& events)
    : csvs_(csvs),
      conditions_(conditions),
      events_(events),
      controller_({.name = "operator-condition-gate", .leader = &leader}, client,
                  std::bind_front(&CsvGate::Reconcile, this)) {
  const auto itself_and_successors = [this](const mirror::Delta& delta) {
    std::vector<std::string> keys = ByKey(delta);
    for (const kube::ObjectPtr& next : csvs_.Indexed(keys.front())) keys.push_back(Key(next->ns, next->name));
    return keys;
  };
  controller_.Watch(csvs, itself_and_successors);
  controller_.Watch(conditions, itself_and_successors);
  controller_.Start();
}

absl::StatusOr<std::optional<std::string>> CsvGate::HoldOn(const kube::Object& csv, bool is_held,
                                                           kube::Client& client) const {
  const std::string replaced = ReplacedKey(csv);
  const kube::ObjectPtr old = replaced.empty() ? nullptr : FindKey(csvs_, replaced);
  if (!old) return std::nullopt;
  const kube::ObjectPtr known = FindKey(conditions_, replaced);
  std::optional<std::string> hold = known ? HoldBy(*known) : std::nullopt;
  if (hold || !is_held) return hold;

  // A hold is not lifted on the mirror's word.
  const absl::StatusOr<kube::Object> live =
      client.Read(kube::Get(conditions_.RefOf(*old)), conditions_.projection());
  if (kube::IsGone(live.status())) return std::nullopt;
  RETURN_IF_ERROR(live);
  return HoldBy(*live);
}

absl::StatusOr<controller::Outcome> CsvGate::Reconcile(const std::string& key, controller::Pass& pass) {
  const kube::ObjectPtr csv = FindKey(csvs_, key);
  if (!csv || csv->deleted) return controller::Outcome::Done();
  const json::Value fields = controller::FieldsOf(*csv);
  if (json::Text(fields, "status.phase") != "Pending" || olm_v0::IsCopy(*csv, fields)) {
    return controller::Outcome::Done();
  }
  const bool is_held = json::Text(fields, "status.reason") == kHeldReason;
  ASSIGN_OR_RETURN(const std::optional<std::string> hold, HoldOn(*csv, is_held, pass.client()));
  if (hold ? is_held && json::Text(fields, "status.message") == *hold : !is_held)
    return controller::Outcome::Done();

  json::Value patch;
  json::Edit(patch, "metadata")["resourceVersion"] = csv->resource_version;
  json::Edit(patch, "status")["reason"] = hold ? json::Value(kHeldReason) : json::Value();
  json::Edit(patch, "status")["message"] = hold ? json::Value(*hold) : json::Value();
  kube::Call call = kube::MergePatch(csvs_.RefOf(*csv), json::Serialize(patch));
  call.subresource = "status";
  RETURN_IF_ERROR(pass.Write(csvs_, std::move(call)));
  events_.Record({csvs_.RefOf(*csv), csv->uid, hold ? kHeldReason : "OperatorConditionUpgradeable",
                  hold.value_or("the operator no longer holds its upgrade"),
                  /*is_warning=*/hold.has_value()});
  return controller::Outcome::Done();
}

}  // namespace chandler::csv_conditions
