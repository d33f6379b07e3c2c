#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libs/common/http/client.h"
#include "libs/common/kube/config.h"
#include "libs/common/kube/token.h"

namespace chandler::kube {

// Authenticated requests to one API server, by path. Thread-safe.
class Connection {
 public:
  explicit Connection(Config config);

  // Sends all at once; each `url` is a path. Repeats a request that the server asks to have repeated, a
  // read whose connection broke, and one whose token has just rotated. `may_write` is asked before
  // every attempt at a write. Returns the bodies, or errors as in errors.h.
  std::vector<absl::StatusOr<std::string>> SendAll(std::vector<http::Request> requests,
                                                   const std::function<bool()>& may_write = {});

  absl::StatusOr<std::string> Get(std::string path, const std::stop_token& stop = {});

 private:
  std::optional<absl::Duration> RetryDelay(const http::Request& request,
                                           const absl::StatusOr<http::Response>& response, int attempt);
  void Count(const http::Request& request, const absl::StatusOr<http::Response>& response) const;

  const std::string server_;
  const TextMap headers_;
  const std::shared_ptr<const http::Transport> transport_;
  Token token_;
  http::Client client_;
};

}  // namespace chandler::kube
