#pragma once

#include <string>
#include <vector>

#include "libs/common/controller/controller.h"
#include "libs/common/controller/events.h"
#include "services/status/adoption/olm_v0.h"

namespace chandler::csv_conditions {

// Acknowledges what operators write to their OperatorConditions: an extension's always, and any other unless
// it is OLM v0's business. While `olm_v0` is active it also runs the controllers for CSVs.
// It starts at once, and its arguments must outlive it.
class OperatorConditions {
 public:
  OperatorConditions(adoption::OlmV0& olm_v0, const mirror::Channel& watcher, kube::Client& client,
                     controller::Leader& leader, controller::Events& events);

 private:
  absl::StatusOr<controller::Outcome> Acknowledge(const std::string& key, controller::Pass& pass) const;

  adoption::OlmV0& olm_v0_;
  mirror::Mirror conditions_;
  controller::Controller controller_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace chandler::csv_conditions
