#pragma once

#include <memory>
#include <string>

#include "libs/common/controller/controller.h"
#include "libs/common/controller/events.h"
#include "services/resolver/rollout/mirror_pool.h"
#include "services/resolver/rollout/mirrors.h"
#include "services/resolver/rollout/owner_turn.h"

namespace chandler::rollout {

// Rolls ClusterObjectSets out, keeps their objects in repair and tears them down. Its key is the owner,
// so that sibling revisions never race for an object.
class SetController {
 public:
  SetController(Mirrors& mirrors, kube::Client& client, controller::Leader& leader,
                controller::Events& events, UninstallHold uninstall_hold);
  ~SetController();

  controller::Controller& runtime() { return controller_; }

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& owner_key, controller::Pass& pass)
      ABSL_LOCKS_EXCLUDED(mutex_);

  const UninstallHold uninstall_hold_;
  Mirrors& mirrors_;
  controller::Events& events_;
  MirrorPool installed_;
  MirrorPool user_secrets_;
  absl::Mutex mutex_;
  StringMap<OwnerMemory> memories_ ABSL_GUARDED_BY(mutex_);  // A worker takes its key's out for the turn.
  controller::Controller controller_;
};

}  // namespace chandler::rollout
