#include "libs/common/server/tls.h"

#include <absl/synchronization/mutex.h>
#include <absl/time/clock.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <spdlog/spdlog.h>

#include "libs/common/base/files.h"
#include "libs/common/base/pem.h"
#include "libs/common/base/text.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::server {
namespace {

// A profile in OpenSSL's terms.
struct Handshakes {
  int min_version = TLS1_2_VERSION;
  std::string ciphers = "ECDHE+AESGCM:ECDHE+CHACHA20";  // Up to TLS 1.2.
  std::string suites = "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256";
  std::string curves = "X25519:prime256v1:secp384r1";

  bool ApplyTo(SSL* ssl) const {
    return SSL_set_min_proto_version(ssl, min_version) == 1 &&
           SSL_set_cipher_list(ssl, ciphers.c_str()) == 1 && SSL_set_ciphersuites(ssl, suites.c_str()) == 1 &&
           SSL_set1_groups_list(ssl, curves.c_str()) == 1;
  }
};

absl::StatusOr<Handshakes> CustomHandshakes(const TlsProfile& profile) {
  const std::map<std::string, int> versions = {{"", TLS1_2_VERSION},
                                               {"TLSv1.0", TLS1_VERSION},
                                               {"TLSv1.1", TLS1_1_VERSION},
                                               {"TLSv1.2", TLS1_2_VERSION},
                                               {"TLSv1.3", TLS1_3_VERSION}};
  if (!versions.contains(profile.min_version))
    return absl::InvalidArgumentError(
        fmt::format("--tls-custom-version: {} is not TLSv1.0 to TLSv1.3", Quote(profile.min_version)));
  Handshakes custom = {.min_version = versions.at(profile.min_version)};
  std::vector<std::string> ciphers;
  std::vector<std::string> suites;
  for (const std::string& standard_name : profile.ciphers) {
    const std::string name = OPENSSL_cipher_name(standard_name.c_str());
    if (name == "(NONE)")
      return absl::InvalidArgumentError(fmt::format(
          "--tls-custom-ciphers: {} is not the IANA name of a known suite", Quote(standard_name)));
    (name == standard_name ? suites : ciphers).push_back(name);
  }
  if (!ciphers.empty()) custom.ciphers = fmt::format("{}", fmt::join(ciphers, ":"));
  if (!suites.empty()) custom.suites = fmt::format("{}", fmt::join(suites, ":"));
  if (ciphers.empty() && !suites.empty()) custom.min_version = TLS1_3_VERSION;
  if (!profile.curves.empty()) custom.curves = fmt::format("{}", fmt::join(profile.curves, ":"));
  return custom;
}

absl::StatusOr<Handshakes> HandshakesOf(const TlsProfile& profile) {
  Handshakes chosen;
  if (profile.name == "custom") {
    ASSIGN_OR_RETURN(chosen, CustomHandshakes(profile));
  } else if (!profile.min_version.empty() || !profile.ciphers.empty() || !profile.curves.empty()) {
    return absl::InvalidArgumentError("the --tls-custom flags need --tls-profile=custom");
  } else if (profile.name == "modern") {
    chosen.min_version = TLS1_3_VERSION;
  } else if (profile.name == "old") {
    chosen.min_version = TLS1_VERSION;
    chosen.ciphers += ":ECDHE+AES:kRSA+AESGCM:kRSA+AES";
  } else if (profile.name != "intermediate") {
    return absl::InvalidArgumentError(
        fmt::format("--tls-profile: {} is not old, intermediate, modern or custom", Quote(profile.name)));
  }
  if (chosen.min_version < TLS1_2_VERSION)
    chosen.ciphers += ":@SECLEVEL=0";  // Those versions sign with SHA-1.
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  const std::unique_ptr<SSL, decltype(&SSL_free)> trial(SSL_new(context.get()), SSL_free);
  if (chosen.ApplyTo(trial.get())) return chosen;
  return absl::InvalidArgumentError(fmt::format("OpenSSL lacks one of the curves {} or all of the ciphers {}",
                                                chosen.curves, chosen.ciphers));
}

// The serving certificate, read again at most once a second. Thread-safe.
class Identities {
 public:
  struct Loaded {
    ServingPair text;
    pem::Chain issuers;
    pem::Certificate own;
    pem::Key key;
  };

  Identities(std::filesystem::path certificate, std::filesystem::path key)
      : certificate_(std::move(certificate)), key_(std::move(key)) {}

  // Fails only if the files have never been sound.
  absl::StatusOr<std::shared_ptr<const Loaded>> Current() ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    if (absl::Now() < next_look_) return loaded_;
    next_look_ = absl::Now() + absl::Seconds(1);
    absl::Status problem = Load();
    if (!loaded_) return problem;
    if (std::exchange(problem_, problem) != problem && !problem.ok())
      spdlog::warn("keeping the last certificate: {}", problem);
    return loaded_;
  }

 private:
  absl::Status Load() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    ServingPair text;
    ASSIGN_OR_RETURN(text.certificates, ReadFile(certificate_));
    ASSIGN_OR_RETURN(text.key, ReadFile(key_));
    if (loaded_ && loaded_->text.certificates == text.certificates && loaded_->text.key == text.key)
      return absl::OkStatus();
    Loaded next = {
        text, pem::ReadCertificates(text.certificates), {nullptr, X509_free}, pem::ReadPrivateKey(text.key)};
    next.own.reset(sk_X509_shift(next.issuers.get()));
    if (!next.own)
      return absl::InvalidArgumentError(fmt::format("{} holds no PEM certificate", certificate_.string()));
    if (!next.key || EVP_PKEY_eq(X509_get0_pubkey(next.own.get()), next.key.get()) != 1) {
      ERR_clear_error();
      return absl::InvalidArgumentError(
          fmt::format("{} is not the key of {}", key_.string(), certificate_.string()));
    }
    next.text.dns_name = FirstDnsName(*next.own);
    std::tm expiry = {};
    ASN1_TIME_to_tm(X509_get0_notAfter(next.own.get()), &expiry);
    metrics::Gauges("chandler_certificate_expiry_timestamp_seconds", "When the serving certificate expires.")
        .Add({})
        .Set(static_cast<double>(timegm(&expiry)));
    if (loaded_) spdlog::info("serving the new certificate in {}", certificate_.string());
    loaded_ = std::make_shared<const Loaded>(std::move(next));
    return absl::OkStatus();
  }

  static std::string FirstDnsName(const X509& certificate) {
    const std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)> names(
        static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(&certificate, NID_subject_alt_name, nullptr, nullptr)),
        GENERAL_NAMES_free);
    for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
      const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), i);
      if (name->type == GEN_DNS)
        return {name->d.dNSName->data, name->d.dNSName->data + name->d.dNSName->length};
    }
    return "";
  }

  const std::filesystem::path certificate_;
  const std::filesystem::path key_;
  absl::Mutex mutex_;
  std::shared_ptr<const Loaded> loaded_ ABSL_GUARDED_BY(mutex_);
  absl::Status problem_ ABSL_GUARDED_BY(mutex_);
  absl::Time next_look_ ABSL_GUARDED_BY(mutex_);
};

struct Serving {
  Handshakes handshakes;
  Identities identities;
};

int ShowCertificate(SSL* ssl, void* serving) {
  if (SSL_is_server(ssl) == 0) return 1;
  const auto current = static_cast<Serving*>(serving)->identities.Current();
  if (!current.ok()) return 0;
  SSL_certs_clear(ssl);
  return SSL_use_cert_and_key(ssl, (*current)->own.get(), (*current)->key.get(), (*current)->issuers.get(),
                              1);
}

// Connections that can only be clients, such as libcurl's to registries, are left alone.
void OnNewConnection(void* connection, void* /*data*/, CRYPTO_EX_DATA* /*all*/, int /*index*/,
                     long /*number*/, void* serving) {  // NOLINT(google-runtime-int)
  auto* ssl = static_cast<SSL*>(connection);
  if (SSL_is_server(ssl) == 0) return;
  static_cast<Serving*>(serving)->handshakes.ApplyTo(ssl);
  SSL_set_cert_cb(ssl, ShowCertificate, serving);
}

}  // namespace

absl::StatusOr<ServingPair> ServeTls(const std::filesystem::path& certificate,
                                     const std::filesystem::path& key, const TlsProfile& profile) {
  ASSIGN_OR_RETURN(Handshakes handshakes, HandshakesOf(profile));
  static auto* const serving =
      new Serving{std::move(handshakes), {certificate, key}};  // Handshakes may outlast main.
  const auto current = serving->identities.Current();
  if (!current.ok()) return absl::InvalidArgumentError(current.status().message());
  // gRPC has no setting for versions or curves and hides its SSL_CTX. OpenSSL calls this for each connection.
  SSL_get_ex_new_index(0, serving, OnNewConnection, nullptr, nullptr);
  return (*current)->text;
}

}  // namespace chandler::server
