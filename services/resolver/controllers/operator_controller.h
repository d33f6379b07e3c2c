#pragma once

#include <string>

#include "services/resolver/controllers/services.h"

namespace chandler::controllers {

// Serves the v1alpha1 Operator API: chooses each Operator's bundle, adds its dependencies as Operators, and
// keeps a BundleDeployment of the same name.
class OperatorController {
 public:
  OperatorController(const Services& services, mirror::Mirror& bundle_deployments);

  controller::Controller& runtime() { return controller_; }

 private:
  // What a turn found out.
  struct Findings {
    conditions::Condition resolved;
    std::string image;  // The chosen bundle's.
    std::optional<conditions::Condition> installed;
    std::optional<bool> is_needed;
    absl::Status failure;
  };

  absl::StatusOr<controller::Outcome> Reconcile(const std::string& name, controller::Pass& pass);
  Findings Fulfil(kube::Object& object, const Planner::Verdict& verdict, controller::Pass& pass);
  absl::StatusOr<kube::Object> Deploy(kube::Object& object, const catalog::Bundle& bundle,
                                      controller::Pass& pass);
  absl::Status Report(kube::Object& object, Findings findings, controller::Pass& pass);
  Participant ParticipantOf(const kube::Object& object) const;
  // Null unless `object` controls the BundleDeployment of its name.
  kube::ObjectPtr ChildOf(const kube::Object& object) const;

  const Services& services_;
  const mirror::Mirror& bundle_deployments_;
  mirror::Mirror operators_;  // Indexed by package.
  controller::Controller controller_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace chandler::controllers
