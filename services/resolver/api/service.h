#pragma once

#include <memory>

#include <grpcpp/impl/service_type.h>

#include "services/resolver/api/answers.h"

namespace chandler::api {

// What the server must accept for Render to take the largest bundle, with its paths and configuration.
inline constexpr int kMaxRequestBytes = bundle::kMaxBundleBytes + (4 << 20);

// ResolverService. Each call reads the current catalogs once. Decisions and listings are answered on gRPC's
// own thread, which never blocks; the rest get a thread each. `catalogs` must outlive the service.
std::unique_ptr<grpc::Service> MakeResolverService(const select::CatalogHolder& catalogs, BundlePuller pull);

}  // namespace chandler::api
