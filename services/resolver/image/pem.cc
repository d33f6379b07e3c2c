#include "services/resolver/image/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

namespace chandler::image {
namespace {

template <typename T>
T* ReadPem(std::string_view pem, T* (*read)(BIO*, T**, pem_password_cb*, void*)) {
  const std::unique_ptr<BIO, int (*)(BIO*)> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                  BIO_free);
  char no_password[] = "";  // Without one, OpenSSL would ask at the terminal.
  T* result = input ? read(input.get(), nullptr, nullptr, no_password) : nullptr;
  ERR_clear_error();
  return result;
}

}  // namespace

Certificate ReadCertificate(std::string_view pem) { return {ReadPem(pem, PEM_read_bio_X509), X509_free}; }
Key ReadPrivateKey(std::string_view pem) { return {ReadPem(pem, PEM_read_bio_PrivateKey), EVP_PKEY_free}; }
Key ReadPublicKey(std::string_view pem) { return {ReadPem(pem, PEM_read_bio_PUBKEY), EVP_PKEY_free}; }

}  // namespace chandler::image
