#pragma once

#include <memory>
#include <string_view>

#include <openssl/x509.h>

namespace chandler::pem {

using Chain = std::unique_ptr<STACK_OF(X509), void (*)(STACK_OF(X509)*)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

// The certificates in `text`, up to the first that is malformed. Never null.
Chain ReadCertificates(std::string_view text);

// Each reads the first such block, and gives null if there is none or it has a password.
Certificate ReadCertificate(std::string_view text);
Key ReadPrivateKey(std::string_view text);
Key ReadPublicKey(std::string_view text);

}  // namespace chandler::pem
