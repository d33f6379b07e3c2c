#pragma once

#include <memory>
#include <string_view>

#include <openssl/types.h>

namespace chandler::image {

using Certificate = std::unique_ptr<X509, void (*)(X509*)>;
using Key = std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)>;

// Each reads the first such block of PEM text, and gives null if there is none.
Certificate ReadCertificate(std::string_view pem);
Key ReadPrivateKey(std::string_view pem);
Key ReadPublicKey(std::string_view pem);

}  // namespace chandler::image
