#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libs/common/http/client.h"
#include "libs/common/kube/config.h"
#include "libs/common/kube/exec_plugin.h"
#include "libs/common/kube/token.h"

namespace chandler::kube {

// Authenticated requests to one API server, by path. Thread-safe.
class Connection {
 public:
  explicit Connection(Config config);

  // Sends all at once; each `url` is a path. Repeats a request that the server asks to have repeated, a
  // read whose connection broke, and one whose credential has just been replaced. `may_write` is every
  // write's http::Request::may_send. Returns the bodies, or errors as in errors.h.
  std::vector<absl::StatusOr<std::string>> SendAll(std::vector<http::Request> requests,
                                                   const std::function<bool()>& may_write = {});

  absl::StatusOr<std::string> Get(std::string path, const std::stop_token& stop = {});

  // Gives a request its whole URL, transport and credentials, for a caller that sends it by other means.
  absl::StatusOr<http::Request> Prepare(http::Request request);

 private:
  struct Credential {
    std::string token;
    std::shared_ptr<const ExecPlugin::Login> login;  // Null without a plugin.
    std::shared_ptr<const http::Transport> transport;

    void AddTo(http::Request& request) const;
  };

  void Address(http::Request& request) const;
  absl::StatusOr<Credential> CurrentCredential(const std::stop_token& stop);
  // After a 401: whether the next attempt would show another credential.
  bool Replace(const Credential& refused, int attempt);
  void Count(const http::Request& request, const absl::StatusOr<http::Response>& response) const;

  const Config config_;
  const std::shared_ptr<const http::Transport> transport_;
  Token token_;
  http::Client client_;
};

}  // namespace chandler::kube
