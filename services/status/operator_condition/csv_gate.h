#pragma once

#include <optional>
#include <string>

#include "libs/common/controller/controller.h"
#include "libs/common/controller/events.h"

namespace chandler::csv_conditions {

// The index that CsvGate needs on the CSVs: the key of the CSV that each replaces.
std::string ReplacedKey(const kube::Object& csv);

// Says in the status of a Pending CSV when the operator that it replaces holds the upgrade.
class CsvGate {
 public:
  CsvGate(mirror::Mirror& csvs, mirror::Mirror& conditions, kube::Client& client, controller::Leader& leader,
          controller::Events& events);

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& key, controller::Pass& pass);
  absl::StatusOr<std::optional<std::string>> HoldOn(const kube::Object& csv, bool is_held,
                                                    kube::Client& client) const;

  const mirror::Mirror& csvs_;
  const mirror::Mirror& conditions_;
  controller::Events& events_;
  controller::Controller controller_;
};

}  // namespace chandler::csv_conditions
