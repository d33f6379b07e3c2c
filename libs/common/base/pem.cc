#include "libs/common/base/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

namespace chandler::pem {
namespace {

std::unique_ptr<BIO, decltype(&BIO_free)> Source(std::string_view text) {
  return {BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())), BIO_free};
}

int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

// Reading clears OpenSSL's error queue, where a leftover would fail the thread's next TLS call.
template <typename T>
T* ReadNext(BIO* source, T* (*read)(BIO*, T**, pem_password_cb*, void*)) {
  T* result = read(source, nullptr, NoPassword, nullptr);
  ERR_clear_error();
  return result;
}

}  // namespace

Chain ReadCertificates(std::string_view text) {
  Chain chain(sk_X509_new_null(), [](STACK_OF(X509) * all) { sk_X509_pop_free(all, X509_free); });
  const auto source = Source(text);
  while (X509* next = ReadNext(source.get(), PEM_read_bio_X509)) sk_X509_push(chain.get(), next);
  return chain;
}

Certificate ReadCertificate(std::string_view text) {
  return {ReadNext(Source(text).get(), PEM_read_bio_X509), X509_free};
}
Key ReadPrivateKey(std::string_view text) {
  return {ReadNext(Source(text).get(), PEM_read_bio_PrivateKey), EVP_PKEY_free};
}
Key ReadPublicKey(std::string_view text) {
  return {ReadNext(Source(text).get(), PEM_read_bio_PUBKEY), EVP_PKEY_free};
}

}  // namespace chandler::pem
