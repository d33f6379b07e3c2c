#pragma once

#include <string>

#include "services/resolver/controllers/services.h"

namespace chandler::controllers {

inline constexpr char kPlainProvisioner[] = "core-rukpak-io-plain";
inline constexpr char kRegistryProvisioner[] = "core-rukpak-io-registry";

// The limit that rukpak set, which also leaves room for the prefix of the deployment's name.
inline constexpr size_t kMaxBundleDeploymentName = 45;

// Fulfils BundleDeployments whose source is an image, unless rukpak itself is running.
class BundleDeploymentController {
 public:
  BundleDeploymentController(const Services& services, mirror::Mirror& bundle_deployments);

  controller::Controller& runtime() { return controller_; }

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& name, controller::Pass& pass);
  bool IsRukpakRunning() const;

  const Services& services_;
  const mirror::Mirror& bundle_deployments_;
  mirror::Mirror rukpak_;
  controller::Controller controller_;
  Subscription subscription_;
};

// The planner's key for the revisions of `owner`: a BundleDeployment stands for the Operator of its name.
std::string PlannerKeyOf(const rollout::Owner& owner);

}  // namespace chandler::controllers
