#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "libs/common/http/client.h"
#include "libs/common/http/url.h"
#include "services/resolver/image/certificates.h"
#include "services/resolver/image/challenge.h"
#include "services/resolver/image/credentials.h"
#include "services/resolver/image/options.h"
#include "services/resolver/image/registries.h"

namespace chandler::image {

// Requests to one repository, with its login, redirects and throttling dealt with. For one thread.
// Errors are Unavailable or Cancelled, and hold nothing that the server wrote but an error code.
class Session {
 public:
  Session(http::Client& client, const Options& options, Source source, Login login,
          std::shared_ptr<const Certificates::Transports> transports, std::stop_token stop);

  // Sends `request` to /v2/REPOSITORY/`path`. An answer that is not 2xx is an error.
  absl::StatusOr<http::Response> Get(std::string_view path, http::Request request);

 private:
  struct Route {
    std::string scheme;
    const http::Transport* transport;
  };
  struct Answer {
    http::Response response;
    bool from_first_origin = true;
  };

  absl::StatusOr<Answer> SendToRegistry(std::string_view path, http::Request& request);
  absl::StatusOr<Answer> SendPatiently(const std::string& url, const http::Request& request);
  absl::StatusOr<Answer> FollowRedirects(const std::string& url, http::Request request);
  absl::StatusOr<std::string> Authorize(const std::vector<Challenge>& challenges);
  absl::StatusOr<std::string> FetchToken(const TextMap& challenge);
  absl::Status Refusal(std::string_view who, const http::Response& response) const;

  http::Client& client_;
  const Options& options_;
  const Source source_;
  const Login login_;
  const std::shared_ptr<const Certificates::Transports> transports_;
  const std::stop_token stop_;
  std::vector<Route> routes_;  // The ways to reach the registry; the first is in use. One, once it answers.
  std::string authorization_;
};

}  // namespace chandler::image
