#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "chandler/resolver/v1/resolver.pb.h"
#include "services/resolver/bundle/bundle.h"
#include "services/resolver/catalog/validate/validate.h"
#include "services/resolver/select/catalogs.h"

// The resolver's calls as pure functions, for the gRPC service and for offline use alike. resolver.proto
// holds their contracts. Each fills an empty response; on an error it is left empty.
namespace chandler::api {

namespace v1 = resolver::v1;

absl::Status Resolve(const select::CatalogList& catalogs, const v1::ResolveRequest& request,
                     v1::ResolveResponse& response);

absl::Status Solve(const select::CatalogList& catalogs, const v1::SolveRequest& request,
                   v1::SolveResponse& response);

absl::Status ListCatalogs(const select::CatalogList& catalogs, const v1::ListCatalogsRequest& request,
                          v1::ListCatalogsResponse& response);

absl::Status ListPackages(const select::CatalogList& catalogs, const v1::ListPackagesRequest& request,
                          v1::ListPackagesResponse& response);

absl::Status ListBundles(const select::CatalogList& catalogs, const v1::ListBundlesRequest& request,
                         v1::ListBundlesResponse& response);

absl::Status ListFaults(const select::CatalogList& catalogs, const v1::ListFaultsRequest& request,
                        v1::ListFaultsResponse& response);

v1::Fault ToProto(std::string_view catalog_name, const validate::Finding& finding);

// Gets a bundle by the image reference that a catalog gives it. It may block, and must be thread-safe.
using BundlePuller =
    std::function<absl::StatusOr<bundle::Bundle>(std::string_view image, const std::stop_token& stop)>;

// Only a request by name uses `catalogs`, `pull` and `stop`.
absl::Status Render(const select::CatalogList& catalogs, const BundlePuller& pull,
                    const std::stop_token& stop, const v1::RenderRequest& request,
                    v1::RenderResponse& response);

absl::Status CheckCrd(const v1::CheckCrdRequest& request, v1::CheckCrdResponse& response);

// The causes that an error from one of these carries, if any.
std::optional<v1::Failure> FailureOf(const absl::Status& status);

}  // namespace chandler::api
