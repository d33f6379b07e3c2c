#include "libs/common/http/roots.h"

#include <atomic>

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/ssl.h>

namespace chandler::http {
namespace {

// libcurl reuses a connection whose TLS settings are equal, and does not count a callback among them. So each
// set of roots also names a folder of certificates of its own, which cannot exist.
std::string NewIdentity() {
  static std::atomic<uint64_t> count = 0;
  return fmt::format("/dev/null/{}", ++count);
}

CURLcode VerifyWith(CURL* /*handle*/, void* context, void* store) {
  return SSL_CTX_set1_verify_cert_store(static_cast<SSL_CTX*>(context), store) == 1 ? CURLE_OK
                                                                                    : CURLE_OUT_OF_MEMORY;
}

}  // namespace

Roots::Roots() : store_(X509_STORE_new(), X509_STORE_free), identity_(NewIdentity()) {
  // As in libcurl's own store, a trusted certificate need not be self-signed.
  X509_STORE_set_flags(store_.get(), X509_V_FLAG_PARTIAL_CHAIN);
}

void Roots::Add(const pem::Certificate& certificate) { X509_STORE_add_cert(store_.get(), certificate.get()); }

void Roots::ApplyTo(void* handle) const {
  curl_easy_setopt(handle, CURLOPT_CAINFO, nullptr);
  curl_easy_setopt(handle, CURLOPT_CAPATH, identity_.c_str());
  curl_easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, &VerifyWith);
  curl_easy_setopt(handle, CURLOPT_SSL_CTX_DATA, store_.get());
}

}  // namespace chandler::http
