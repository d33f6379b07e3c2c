#pragma once

#include <optional>

#include "libs/common/controller/controller.h"

namespace chandler::adoption {

// Takes operators' labels off the CSVs that are labelled as copies, once. There is a copy in every namespace,
// so they are mirrored only until that is done.
class CopySweep {
 public:
  CopySweep(mirror::Channel watcher, kube::Client& client, controller::Leader& leader);

 private:
  absl::StatusOr<controller::Outcome> Sweep(controller::Pass& pass);

  const mirror::Channel watcher_;
  std::optional<mirror::Mirror> copies_;  // For the controller's one worker alone.
  controller::Controller controller_;
};

}  // namespace chandler::adoption
