#include "services/status/operator_condition/operator_conditions.h"

#include <absl/time/clock.h>

#include "libs/olm_v0/csv.h"
#include "libs/operator_condition/gate.h"
#include "libs/operator_condition/objects.h"
#include "services/status/operator_condition/companion.h"
#include "services/status/operator_condition/csv_gate.h"
#include "services/status/operator_condition/keys.h"

namespace chandler::csv_conditions {
namespace {

struct CsvControllers {
  CsvControllers(mirror::Mirror& conditions, const mirror::Channel& watcher, kube::Client& client,
                 controller::Leader& leader, controller::Events& events)
      : csvs(watcher, olm_v0::OriginalCsvs(),
             {.fields = {"spec.install.spec", "spec.replaces", "status.message", "status.phase",
                         "status.reason"}},
             ReplacedKey),
        companion(csvs, conditions, watcher, client, leader, events),
        gate(csvs, conditions, client, leader, events) {}

  mirror::Mirror csvs;
  Companion companion;
  CsvGate gate;
};

}  // namespace

OperatorConditions::OperatorConditions(adoption::OlmV0& olm_v0, const mirror::Channel& watcher,
                                       kube::Client& client, controller::Leader& leader,
                                       controller::Events& events)
    : olm_v0_(olm_v0),

      conditions_(watcher, {.gvk = operator_condition::kKind}, {.fields = {"spec", "status"}}),
      controller_({.name = "operator-condition", .workers = 2, .leader = &leader}, client,
                  std::bind_front(&OperatorConditions::Acknowledge, this)) {
  controller_.Watch(conditions_, ByKey);
  const auto enqueue_all = [this] {
    for (const kube::ObjectPtr& one : conditions_.All()) controller_.Enqueue(Key(one->ns, one->name));
  };
  subscriptions_.push_back(olm_v0.Subscribe(enqueue_all));
  subscriptions_.push_back(olm_v0.csv_kind().OnState(enqueue_all));
  subscriptions_.push_back(olm_v0.WhileActive([this, watcher, &client, &leader, &events] {
    return std::make_shared<CsvControllers>(conditions_, watcher, client, leader, events);
  }));
  controller_.Start();
}

absl::StatusOr<controller::Outcome> OperatorConditions::Acknowledge(const std::string& key,
                                                                    controller::Pass& pass) const {
  const kube::ObjectPtr known = FindKey(conditions_, key);
  if (!known) return controller::Outcome::Done();
  if (!BelongsToExtension(*known) && !olm_v0_.active() &&
      olm_v0_.csv_kind().state() != mirror::State::kAbsent) {
    return controller::Outcome::Done();
  }
  const auto heard =
      operator_condition::Acknowledgement(known->generation, controller::FieldsOf(*known), absl::Now());
  if (!heard) return controller::Outcome::Done();
  json::Object status;
  status["conditions"] = conditions::ToJson(*heard);
  kube::Object condition = *known;
  RETURN_IF_ERROR(pass.SetStatus(conditions_, condition, status));
  return controller::Outcome::Done();
}

}  // namespace chandler::csv_conditions
