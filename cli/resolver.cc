#include "cli/resolver.h"

#include "cli/terminal.h"

namespace chandler::cli {

std::vector<Option> WithResolverOptions(std::vector<Option> options) {
  options.insert(options.end(), {kCatalog, kServer, kSelector, kInsecure, kCaDir, kCacheDir});
  return options;
}

absl::Status Resolver::CheckOptions(const Invocation& invocation, Catalogs catalogs) {
  if (invocation.Has(kServer) && invocation.Has(kCatalog))
    return absl::InvalidArgumentError(
        "give --catalog or --server, not both: a resolver has its own catalogs");
  if (catalogs == Catalogs::kUnused || invocation.Has(kServer) || invocation.Has(kCatalog))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "give --catalog with a folder, a file or oci://REF, or --server with a resolver's address");
}

absl::StatusOr<Resolver> Resolver::Open(const Invocation& invocation, Catalogs catalogs) {
  RETURN_IF_ERROR(CheckOptions(invocation, catalogs));
  Resolver resolver;
  if (invocation.Has(kServer)) {
    ASSIGN_OR_RETURN(resolver.remote_, Remote::Connect(invocation));
  } else if (catalogs == Catalogs::kRequired) {
    ASSIGN_OR_RETURN(resolver.catalogs_, LoadCatalogs(invocation));
  } else {
    resolver.catalogs_ = select::CatalogList({});
  }
  return resolver;
}

void WarnOfUnreachable(const google::protobuf::RepeatedPtrField<std::string>& catalogs,
                       const Stream& stream) {
  for (const std::string& name : catalogs)
    Warn(stream, fmt::format("catalog {} is left out; 'chandler validate' says why", Quote(name)));
}

}  // namespace chandler::cli
