#pragma once

#include <memory>
#include <optional>
#include <span>

#include "libs/common/http/client.h"

namespace chandler::http {

class Transfer;

// A connection to a request's server, through its proxy and TLS, on which the caller speaks HTTP/1.1 or
// what that upgrades to. For one thread at a time.
class Socket {
 public:
  // Sends nothing. Errors are as for Client.
  static absl::StatusOr<std::unique_ptr<Socket>> Connect(Request request);

  explicit Socket(Request request);  // Use Connect.
  ~Socket();

  // Only to wait on.
  int descriptor() const;

  // These never block. Nullopt means "again once the descriptor is ready", and 0 that the connection is over.
  std::optional<size_t> Read(std::span<char> bytes);
  std::optional<size_t> Write(std::span<const char> bytes);

 private:
  const Request request_;
  const std::unique_ptr<Transfer> transfer_;
};

}  // namespace chandler::http
