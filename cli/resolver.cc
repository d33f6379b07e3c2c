#include "cli/resolver.h"

#include "cli/terminal.h"

namespace chandler::cli {

std::vector<Option> WithResolverOptions(std::vector<Option> options) {
  options.insert(options.end(), {kCatalog, kSelector, kCaDir, kCacheDir});
  return WithRemoteOptions(std::move(options));
}

absl::Status Resolver::CheckOptions(const Invocation& invocation) {
  if (invocation.Has(kServer) && invocation.Has(kCatalog))
    return absl::InvalidArgumentError(
        "give --catalog or --server, not both: a resolver has its own catalogs");
  return absl::OkStatus();
}

absl::StatusOr<Resolver> Resolver::Open(const Invocation& invocation, Catalogs catalogs) {
  RETURN_IF_ERROR(CheckOptions(invocation));
  Resolver resolver;
  if (invocation.Has(kServer)) {
    ASSIGN_OR_RETURN(resolver.remote_, Remote::Connect(invocation));
  } else if (catalogs == Catalogs::kRequired && !invocation.Has(kCatalog)) {
    absl::StatusOr<Remote> remote = Remote::Connect(invocation);
    if (!remote.ok()) {
      return absl::UnavailableError(
          fmt::format("{}\nTo work without a cluster, give --catalog with a folder, a file or oci://REF.",
                      remote.status()));
    }
    resolver.remote_ = *std::move(remote);
  } else if (catalogs == Catalogs::kRequired) {
    ASSIGN_OR_RETURN(resolver.catalogs_, LoadCatalogs(invocation));
  } else {
    resolver.catalogs_ = select::CatalogList({});
  }
  return resolver;
}

v1::RenderRequest RenderRequestFor(const Invocation& invocation, std::string install_namespace) {
  v1::RenderRequest request;
  request.set_install_namespace(std::move(install_namespace));
  if (invocation.Get(kCertProvider) == "openshift-service-ca")
    request.set_certificate_provider(v1::CERTIFICATE_PROVIDER_OPENSHIFT_SERVICE_CA);
  return request;
}

void WarnOfUnreachable(const google::protobuf::RepeatedPtrField<std::string>& catalogs,
                       const Stream& stream) {
  for (const std::string& name : catalogs)
    Warn(stream, fmt::format("catalog {} is left out; 'chandler validate' says why", Quote(name)));
}

}  // namespace chandler::cli
