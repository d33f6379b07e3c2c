#include "libs/common/access/credential.h"

#include <absl/strings/match.h>
#include <grpc/grpc_security.h>
#include <grpcpp/server_context.h>
#include <openssl/x509v3.h>

#include "libs/common/base/pem.h"

namespace chandler::access {
namespace {

std::vector<std::string> SubjectFields(X509& certificate, int nid) {
  std::vector<std::string> values;
  const X509_NAME* subject = X509_get_subject_name(&certificate);
  for (int at = -1; (at = X509_NAME_get_index_by_NID(subject, nid, at)) >= 0;) {
    unsigned char* text = nullptr;
    const int size = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at)));
    if (size >= 0) values.emplace_back(text, text + size);
    OPENSSL_free(text);
  }
  return values;
}

}  // namespace

Credential Credential::Of(std::string_view authorization, std::string certificates) {
  constexpr std::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(ToAbsl(authorization), ToAbsl(kScheme)))
    return {.certificates = std::move(certificates)};
  return {.token = std::string(Trim(authorization.substr(kScheme.size())))};
}

Credential Credential::Of(std::string_view authorization, const grpc_auth_context* peer) {
  Credential credential = Of(authorization, std::string());
  if (!credential.token.empty()) return credential;
  for (const char* name : {GRPC_X509_PEM_CERT_PROPERTY_NAME, GRPC_X509_PEM_CERT_CHAIN_PROPERTY_NAME}) {
    grpc_auth_property_iterator properties = grpc_auth_context_find_properties_by_name(peer, name);
    while (const grpc_auth_property* pem = grpc_auth_property_iterator_next(&properties))
      credential.certificates.append(pem->value, pem->value_length);
  }
  return credential;
}

Credential Credential::Of(const grpc::ServerContextBase& context) {
  const auto& metadata = context.client_metadata();
  // Of several, the first, as when the call was admitted.
  const auto header = metadata.lower_bound("authorization");
  const grpc::string_ref value =
      header != metadata.end() && header->first == "authorization" ? header->second : "";
  const std::unique_ptr<grpc_auth_context, decltype(&grpc_auth_context_release)> peer(
      grpc_call_auth_context(const_cast<grpc::ServerContextBase&>(context).c_call()),
      grpc_auth_context_release);
  return Of({value.data(), value.size()}, peer.get());
}

absl::StatusOr<kube::User> UserOfCertificate(std::string_view certificates, std::string_view authorities) {
  const pem::Chain shown = pem::ReadCertificates(certificates);
  const pem::Chain trusted = pem::ReadCertificates(authorities);
  X509* own = sk_X509_value(shown.get(), 0);
  const std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)> check(X509_STORE_CTX_new(),
                                                                              X509_STORE_CTX_free);
  if (own == nullptr || X509_STORE_CTX_init(check.get(), nullptr, own, shown.get()) != 1)
    return absl::UnauthenticatedError("the client certificate is malformed");
  X509_STORE_CTX_set0_trusted_stack(check.get(), trusted.get());
  X509_STORE_CTX_set_flags(check.get(),
                           X509_V_FLAG_PARTIAL_CHAIN);  // The cluster's CA may be an intermediate.
  X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_CLIENT);
  if (X509_verify_cert(check.get()) != 1) {
    return absl::UnauthenticatedError(
        fmt::format("the cluster's client CA does not vouch for the certificate: {}",
                    X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()))));
  }
  const std::vector<std::string> names = SubjectFields(*own, NID_commonName);
  if (names.empty() || names.back().empty())
    return absl::UnauthenticatedError("the client certificate has no common name");
  kube::User user = {.name = names.back(), .groups = SubjectFields(*own, NID_organizationName)};
  user.groups.emplace_back("system:authenticated");
  return user;
}

}  // namespace chandler::access
