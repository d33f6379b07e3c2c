#include "libs/common/base/digest.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>

namespace chandler {

Hasher::Hasher(Algorithm algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // Fetched once, because OpenSSL 3 otherwise searches its providers for every hash.
  static const EVP_MD* const digests[] = {EVP_MD_fetch(nullptr, "SHA224", nullptr),
                                          EVP_MD_fetch(nullptr, "SHA256", nullptr),
                                          EVP_MD_fetch(nullptr, "SHA512", nullptr)};
  EVP_DigestInit_ex(context_.get(), digests[static_cast<int>(algorithm)], nullptr);
}

Hasher& Hasher::Add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

std::string Hasher::Finish() {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned int size = 0;
  EVP_DigestFinal_ex(context_.get(), digest, &size);
  return {digest, digest + size};
}

std::string Hasher::FinishHex() { return absl::BytesToHexString(Finish()); }

std::string Sha256Hex(std::string_view bytes) { return Hasher().Add(bytes).FinishHex(); }

}  // namespace chandler
