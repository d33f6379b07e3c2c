#pragma once

#include <string>

#include "services/resolver/controllers/catalog_publisher.h"
#include "services/resolver/controllers/deployer.h"

namespace chandler::controllers {

// Chooses each ClusterExtension's bundle, has it deployed, and reports on it. Deleting the extension
// deletes its deployment, which tears the install down.
class ExtensionController {
 public:
  ExtensionController(rollout::Mirrors& mirrors, CatalogPublisher& publisher, Images& images,
                      bundle::CertificateProvider provider, kube::Client& client, controller::Leader& leader,
                      controller::Events& events);
  ~ExtensionController() { deployer_.Stop(); }

  controller::Controller& runtime() { return controller_; }

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& name, controller::Pass& pass);
  absl::StatusOr<controller::Outcome> Converge(Extension& extension, const select::CatalogList& catalogs,
                                               controller::Pass& pass);
  absl::Status Uninstall(Extension& extension, controller::Pass& pass);
  absl::Status Report(Extension& extension, const json::Value& status, controller::Pass& pass);

  const absl::Time started_ = absl::Now();
  mirror::Mirror extensions_;  // Indexed by package.
  rollout::Mirrors& mirrors_;
  const select::CatalogHolder& catalogs_;
  controller::Events& events_;
  Deployer deployer_;
  controller::Controller controller_;
  Subscription subscription_;
};

}  // namespace chandler::controllers
