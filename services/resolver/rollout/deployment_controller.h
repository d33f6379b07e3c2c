#pragma once

#include "libs/common/controller/controller.h"
#include "services/resolver/rollout/mirrors.h"
#include "services/resolver/rollout/revision.h"

namespace chandler::rollout {

// Keeps one ClusterObjectSet for each ClusterObjectDeployment's template, prunes their history and rolls
// their status up. Deleting the deployment deletes its sets.
class DeploymentController {
 public:
  DeploymentController(Mirrors& mirrors, kube::Client& client, controller::Leader& leader);

  controller::Controller& runtime() { return controller_; }

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& name, controller::Pass& pass);
  absl::Status Finalize(kube::Object& deployment, const std::vector<Revision>& revisions,
                        controller::Pass& pass);
  absl::Status AdoptSecrets(const Revision& revision, controller::Pass& pass);

  Mirrors& mirrors_;
  controller::Controller controller_;
};

}  // namespace chandler::rollout
