#include "libs/common/server/security.h"

#include <absl/flags/flag.h>

#include "libs/common/base/files.h"
#include "libs/common/base/pem.h"
#include "libs/common/server/grpc_security.h"

// NOLINTBEGIN(bugprone-*): Abseil's macro.
ABSL_FLAG(bool, insecure, false, "Serve without TLS and authentication. For throwaway clusters.");
ABSL_FLAG(std::string, tls_cert, "", "The serving certificate, as PEM. It is read again when it changes.");
ABSL_FLAG(std::string, tls_key, "", "Its key.");
ABSL_FLAG(std::string, tls_profile, "intermediate", "old, intermediate, modern or custom.");
ABSL_FLAG(std::string, tls_custom_version, "", "The lowest TLS version, such as TLSv1.3.");
ABSL_FLAG(std::vector<std::string>, tls_custom_ciphers, {},
          "Cipher suites by their IANA names, with commas.");
ABSL_FLAG(std::vector<std::string>, tls_custom_curves, {},
          "Curves such as X25519 or prime256v1, with commas.");
ABSL_FLAG(std::string, peer_ca, "",
          "The CAs of the other services' certificates. Default: ca.crt beside --tls-cert.");
ABSL_FLAG(std::string, peer_token_file, "",
          "The token to show the other services. Default: the one for the API server.");
ABSL_FLAG(int, caller_rate, 1000, "How many calls a second each user may make.");
ABSL_FLAG(int, caller_streams, 500, "How many streams each user may have open.");
ABSL_FLAG(absl::Duration, recheck_period, absl::Seconds(45),
          "How often the rights of a stream's caller are checked again.");
// NOLINTEND(bugprone-*)

namespace chandler::server {
namespace {

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> PeersFromFlags(const kube::Config& config) {
  std::filesystem::path authorities = absl::GetFlag(FLAGS_peer_ca);
  if (authorities.empty())
    authorities = std::filesystem::path(absl::GetFlag(FLAGS_tls_cert)).replace_filename("ca.crt");
  // gRPC would only log it.
  if (!pem::ReadCertificate(ReadFile(authorities).value_or("")))
    return absl::InvalidArgumentError(
        fmt::format("--peer-ca: {} is missing or holds no PEM certificate", authorities.string()));
  const std::string file = absl::GetFlag(FLAGS_peer_token_file);
  auto token = file.empty() ? std::make_shared<kube::Token>(config.token, config.token_file)
                            : std::make_shared<kube::Token>("", file);
  if (token->Get(absl::Now()).empty())
    return absl::InvalidArgumentError("--peer-token-file: there is no token to show the other services");
  return PeerCredentials(authorities, std::move(token));
}

}  // namespace

absl::StatusOr<Security> Security::FromFlags(const kube::Config& config, std::vector<access::Rule> rules) {
  const std::string certificate = absl::GetFlag(FLAGS_tls_cert);
  const std::string key = absl::GetFlag(FLAGS_tls_key);
  if (absl::GetFlag(FLAGS_insecure)) {
    if (!certificate.empty())
      return absl::InvalidArgumentError("--insecure and --tls-cert rule each other out");
    return Security{.guard = std::make_unique<access::Guard>(), .peers = grpc::InsecureChannelCredentials()};
  }
  if (certificate.empty() || key.empty())
    return absl::InvalidArgumentError("give --tls-cert and --tls-key, or on a throwaway cluster --insecure");
  access::Guard::Options options = {std::move(rules), absl::GetFlag(FLAGS_caller_rate),
                                    absl::GetFlag(FLAGS_caller_streams), absl::GetFlag(FLAGS_recheck_period)};
  if (options.calls_per_second <= 0 || options.streams <= 0 || options.recheck_period <= absl::ZeroDuration())
    return absl::InvalidArgumentError(
        "--caller-rate, --caller-streams and --recheck-period must be positive");
  Security security;
  ASSIGN_OR_RETURN(
      security.pair,
      ServeTls(certificate, key,
               {absl::GetFlag(FLAGS_tls_profile), absl::GetFlag(FLAGS_tls_custom_version),
                absl::GetFlag(FLAGS_tls_custom_ciphers), absl::GetFlag(FLAGS_tls_custom_curves)}));
  ASSIGN_OR_RETURN(security.peers, PeersFromFlags(config));
  security.guard = std::make_unique<access::Guard>(config, std::move(options));
  return security;
}

}  // namespace chandler::server
