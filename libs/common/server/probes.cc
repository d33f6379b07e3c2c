#include "libs/common/server/probes.h"

#include <future>

#include <httplib.h>
#include <openssl/pem.h>

#include "libs/common/metrics/metrics.h"

namespace chandler::server {
namespace {

std::string PeerCertificates(const SSL* ssl) {
  X509* own = ssl == nullptr ? nullptr : SSL_get0_peer_certificate(ssl);
  if (own == nullptr) return "";
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_X509(text.get(), own);
  const STACK_OF(X509)* issuers = SSL_get_peer_cert_chain(ssl);
  for (int i = 0; i < sk_X509_num(issuers); ++i) PEM_write_bio_X509(text.get(), sk_X509_value(issuers, i));
  char* start = nullptr;
  const auto size = BIO_get_mem_data(text.get(), &start);
  return {start, start + size};
}

int HttpCodeOf(const absl::Status& refusal) {
  if (absl::IsUnauthenticated(refusal)) return 401;
  if (absl::IsPermissionDenied(refusal)) return 403;
  return absl::IsResourceExhausted(refusal) ? 429 : 503;
}

}  // namespace

void AddProbeRoutes(HttpServer& server, const std::function<absl::Status()>& readiness,
                    const access::Guard& guard) {
  server.routes().Get("/healthz", [](const httplib::Request&, httplib::Response& response) {
    response.set_content("ok\n", "text/plain");
  });
  server.routes().Get("/readyz", [&readiness](const httplib::Request&, httplib::Response& response) {
    const absl::Status ready = readiness();
    response.status = ready.ok() ? 200 : 503;
    response.set_content(ready.ok() ? "ok\n" : fmt::format("{}\n", ready), "text/plain");
  });
  server.routes().Get("/metrics", [&guard](const httplib::Request& request, httplib::Response& response) {
    const auto promised = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> awaited = promised->get_future();
    guard.Admit(
        access::Credential::Of(request.get_header_value("Authorization"), PeerCertificates(request.ssl)),
        "/metrics", [promised](const absl::Status& verdict) { promised->set_value(verdict); });
    if (const absl::Status verdict = awaited.get(); !verdict.ok()) {
      response.status = HttpCodeOf(verdict);
      return response.set_content(fmt::format("{}\n", verdict), "text/plain");
    }
    response.set_content(metrics::Scrape(), "text/plain; version=0.0.4; charset=utf-8");
  });
}

}  // namespace chandler::server
