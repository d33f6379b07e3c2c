#pragma once

#include <memory>

#include <grpcpp/impl/service_type.h>

#include "services/resolver/select/catalogs.h"

namespace chandler::api {

// ResolverService. Each call reads the current catalogs once and is answered on gRPC's own thread, without
// blocking. `catalogs` must outlive the service.
std::unique_ptr<grpc::Service> MakeResolverService(const select::CatalogHolder& catalogs);

}  // namespace chandler::api
