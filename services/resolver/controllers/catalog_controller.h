#pragma once

#include <string>

#include "services/resolver/controllers/catalog_publisher.h"

namespace chandler::controllers {

// Runs on the leader. Resolves each ClusterCatalog's image, and names the digest in its status once it has
// loaded, from where every replica's publisher takes it.
class CatalogController {
 public:
  struct Options {
    std::string url;                                // Where the catalogs' HTTP API is reached from outside.
    absl::Duration poll_minute = absl::Minutes(1);  // The unit of pollIntervalMinutes.
  };

  CatalogController(mirror::Mirror& catalogs, Images& images, CatalogPublisher& publisher, Options options,
                    kube::Client& client, controller::Leader& leader);
  ~CatalogController();

  controller::Controller& runtime() { return controller_; }

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& name, controller::Pass& pass);
  Pulls<PulledCatalog>::State Pull(const kube::Object& catalog, const json::Value& fields);
  absl::Status Mark(kube::Object& catalog, controller::Pass& pass) const;

  const mirror::Mirror& catalogs_;
  Images& images_;
  CatalogPublisher& publisher_;
  const Options options_;
  Pulls<PulledCatalog> pulls_;
  controller::Controller controller_;
  Subscription subscription_;
};

}  // namespace chandler::controllers
