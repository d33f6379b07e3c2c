#pragma once

#include <stop_token>

#include "chandler/resolver/v1/resolver.pb.h"
#include "services/resolver/bundle/render.h"
#include "services/resolver/controllers/extension.h"
#include "services/resolver/controllers/images.h"

namespace chandler::preview {

// Takes an extension through the controller's own steps, with dry runs in place of writes. Thread-safe.
class Previewer {
 public:
  Previewer(kube::Config config, const rollout::Mirrors& mirrors, const mirror::Mirror& extensions,
            const controllers::Planner& planner, controllers::Images& images,
            bundle::CertificateProvider provider)
      : client_(std::move(config)),
        mirrors_(mirrors),
        extensions_(extensions),
        planner_(planner),
        images_(images),
        provider_(provider) {}

  // resolver.proto holds the contract.
  absl::Status Preview(const select::CatalogList& catalogs, const kube::User& caller,
                       const std::stop_token& stop, const resolver::v1::PreviewRequest& request,
                       resolver::v1::PreviewResponse& response);

 private:
  absl::Status Rehearse(const controllers::Subject& subject, const controllers::BundleIdentity& target,
                        const kube::User& caller, const std::stop_token& stop,
                        resolver::v1::PreviewResponse& response);

  kube::Client client_;  // Its own, since the controllers' sends a dry run only while it leads.
  const rollout::Mirrors& mirrors_;
  const mirror::Mirror& extensions_;
  const controllers::Planner& planner_;
  controllers::Images& images_;
  const bundle::CertificateProvider provider_;
};

}  // namespace chandler::preview
