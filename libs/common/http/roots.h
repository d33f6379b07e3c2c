#pragma once

#include <memory>
#include <string>

#include "libs/common/base/pem.h"

namespace chandler::http {

// Trusted certificates that connections share. Given as text they are parsed for each connection, which for
// a system's roots costs many times the handshake. Thread-safe once it is const.
class Roots {
 public:
  Roots();

  void Add(const pem::Certificate& certificate);

  // Has a libcurl handle trust these alone. This object must outlive its transfer.
  void ApplyTo(void* handle) const;

 private:
  const std::unique_ptr<X509_STORE, decltype(&X509_STORE_free)> store_;
  const std::string identity_;
};

}  // namespace chandler::http
