#pragma once

#include <functional>
#include <string>

#include "libs/common/controller/controller.h"
#include "libs/common/controller/events.h"

namespace chandler::csv_conditions {

// Keeps an OperatorCondition for each CSV, with the Role, RoleBinding and variable that let its operator
// write to it. Accounts and Deployments come from the CSV, never from the object that the operator can edit.
class Companion {
 public:
  Companion(mirror::Mirror& csvs, mirror::Mirror& conditions, const mirror::Channel& watcher,
            kube::Client& client, controller::Leader& leader, controller::Events& events);

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& key, controller::Pass& pass);
  absl::StatusOr<kube::Object> KeepCondition(const kube::Object& csv, const json::Value& wanted,
                                             controller::Pass& pass);
  absl::Status KeepRbac(const mirror::Mirror& mirror, const kube::Object& condition,
                        const json::Value& wanted, controller::Pass& pass);
  absl::Status KeepVariable(const kube::Object& csv, const std::string& deployment, controller::Pass& pass);

  const mirror::Mirror& csvs_;
  const mirror::Mirror& conditions_;
  controller::Events& events_;
  mirror::Mirror roles_;
  mirror::Mirror bindings_;
  mirror::Mirror deployments_;
  controller::Controller controller_;
};

}  // namespace chandler::csv_conditions
