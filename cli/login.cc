#include "cli/login.h"

#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_certificate_verifier.h>

#include "libs/common/base/pem.h"

namespace chandler::cli {

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> LoginOf(
    kube::Client& client, const std::optional<std::string>& authorities) {
  namespace tls = grpc::experimental;
  if (authorities && !pem::ReadCertificate(*authorities))
    return absl::InvalidArgumentError("--server-ca holds no PEM certificate");
  ASSIGN_OR_RETURN(const http::Request sample,
                   client.Prepare(kube::Get({{"", "v1", "Namespace"}, "", "default"})));
  if (!sample.more_headers.empty())
    return absl::InvalidArgumentError(
        "Chandler's services cannot act as another user; leave --as out, or give that user's --token");
  const std::string_view bearer = Lookup(sample.headers, "Authorization");
  std::vector<tls::IdentityKeyCertPair> identity;
  if (bearer.empty() && !sample.transport->client_certificate.empty())
    identity.push_back({sample.transport->client_key, sample.transport->client_certificate});

  tls::TlsChannelCredentialsOptions options;
  if (authorities || !identity.empty())
    options.set_certificate_provider(
        std::make_shared<tls::StaticDataCertificateProvider>(authorities.value_or(""), identity));
  if (!identity.empty()) options.watch_identity_key_cert_pairs();
  if (authorities) {
    options.watch_root_certs();
  } else {
    options.set_verify_server_certs(false);
    options.set_check_call_host(false);
    options.set_certificate_verifier(std::make_shared<tls::NoOpCertificateVerifier>());
  }
  std::shared_ptr<grpc::ChannelCredentials> channel = tls::TlsCredentials(options);
  if (bearer.empty()) return channel;
  return grpc::CompositeChannelCredentials(
      channel, grpc::AccessTokenCredentials(std::string(bearer.substr(bearer.find(' ') + 1))));
}

}  // namespace chandler::cli
