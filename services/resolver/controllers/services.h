#pragma once

#include "libs/common/controller/events.h"
#include "services/resolver/controllers/catalog_publisher.h"
#include "services/resolver/controllers/deployer.h"
#include "services/resolver/controllers/planner.h"

namespace chandler::controllers {

// What the controllers that install bundles share.
struct Services {
  kube::Client& client;
  controller::Leader& leader;
  controller::Events& events;
  rollout::Mirrors& mirrors;
  CatalogPublisher& publisher;
  Planner& planner;
  Deployer& deployer;
  std::string olm_namespace;  // Where OLM v1 kept its Secrets, if the user has said.
  absl::Time started = absl::Now();

  // Has `controller` woken for the objects of `requests`, which is indexed by package, whose catalogs change.
  [[nodiscard]] Subscription FollowCatalogs(const mirror::Mirror& requests,
                                            controller::Controller& controller) const;

  // Set if `decision` waits for a catalog that is still loading, and that is not yet worth a status.
  // `stored` are the object's conditions.
  std::optional<controller::Outcome> AwaitCatalog(const select::Decision& decision,
                                                  const select::CatalogList& catalogs,
                                                  const kube::Object& object,
                                                  const conditions::Conditions& stored) const;
};

}  // namespace chandler::controllers
