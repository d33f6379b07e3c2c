#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "libs/common/base/status.h"

namespace httplib {
class Server;
}  // namespace httplib

namespace chandler::server {

struct Address {
  std::string host;  // Without brackets.
  int port = 0;
};

// Reads "HOST:PORT" or "[IPV6]:PORT".
absl::StatusOr<Address> ParseAddress(std::string_view text);

// An HTTP server on threads of its own, which stops on destruction.
class HttpServer {
 public:
  // TLS is as ServeTls has set it up. Mutual TLS asks for a certificate, and leaves it to a handler to
  // verify.
  enum Transport { kPlain, kTls, kMutualTls };

  HttpServer(int threads, Transport transport);
  ~HttpServer();

  // Add handlers before Start.
  httplib::Server& routes() { return *server_; }

  absl::Status Start(std::string_view address);

 private:
  const std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace chandler::server
