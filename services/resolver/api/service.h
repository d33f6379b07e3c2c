#pragma once

#include <memory>

#include <grpcpp/impl/service_type.h>

#include "libs/common/access/guard.h"
#include "services/resolver/api/answers.h"

namespace chandler::api {

// What the server must accept for Render to take the largest bundle, with its paths and configuration.
inline constexpr int kMaxRequestBytes = bundle::kMaxBundleBytes + (4 << 20);

// Answers Preview, which needs the cluster. It may block, and must be thread-safe.
// Without one, Preview is UNIMPLEMENTED.
using Previewer =
    std::function<absl::Status(const select::CatalogList&, const kube::User& caller, const std::stop_token&,
                               const v1::PreviewRequest&, v1::PreviewResponse&)>;

// ResolverService. Each call reads the current catalogs once. Decisions and listings are answered on gRPC's
// own thread, which never blocks; the rest wait their turn for another. `catalogs` and any `guard` must
// outlive the service.
std::unique_ptr<grpc::Service> MakeResolverService(const select::CatalogHolder& catalogs, BundlePuller pull,
                                                   Previewer preview = {},
                                                   const access::Guard* guard = nullptr);

}  // namespace chandler::api
