#pragma once

#include <optional>

#include "chandler/resolver/v1/resolver.pb.h"
#include "services/resolver/select/catalogs.h"

// The resolver's calls as pure functions, for the gRPC service and for offline use alike. resolver.proto
// holds their contracts. Each fills an empty response; on an error it is left empty.
namespace chandler::api {

namespace v1 = resolver::v1;

absl::Status Resolve(const select::CatalogList& catalogs, const v1::ResolveRequest& request,
                     v1::ResolveResponse& response);

absl::Status ListCatalogs(const select::CatalogList& catalogs, const v1::ListCatalogsRequest& request,
                          v1::ListCatalogsResponse& response);

absl::Status ListPackages(const select::CatalogList& catalogs, const v1::ListPackagesRequest& request,
                          v1::ListPackagesResponse& response);

absl::Status ListBundles(const select::CatalogList& catalogs, const v1::ListBundlesRequest& request,
                         v1::ListBundlesResponse& response);

// The causes that an error from one of these carries, if any.
std::optional<v1::Failure> FailureOf(const absl::Status& status);

}  // namespace chandler::api
