#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "libs/common/base/status.h"
#include "libs/common/base/text.h"

namespace chandler::http {

class Roots;

// How to reach a server. Certificates and keys are PEM text.
struct Transport {
  std::string trusted_certificates;    // Replaces the system's roots, unless empty.
  std::shared_ptr<const Roots> roots;  // Replaces both, unless null.
  std::string client_certificate;
  std::string client_key;
  bool skip_verification = false;
  std::string connect_to;            // "HOST:PORT" to dial in place of the URL's, which TLS still verifies.
  std::optional<std::string> proxy;  // Unset follows https_proxy and no_proxy; empty means none.
};

using HeaderList = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method = "GET";
  std::string url;  // http or https. Redirects are returned, never followed.
  TextMap headers;
  HeaderList more_headers;  // For names that may repeat.
  std::string body;
  std::shared_ptr<const Transport> transport;               // Null for the defaults.
  absl::Duration timeout = absl::Seconds(60);               // For the whole exchange.
  absl::Duration stall_timeout = absl::InfiniteDuration();  // For a stretch in which no byte arrives.
  size_t max_body_bytes = size_t{64} << 20;                 // For a body that is kept rather than streamed.
  std::stop_token stop;

  // If set, the request is cancelled once this gives false, and no byte of it is sent later than
  // Fuse::kSeconds after it last gave true. It runs on the client's thread, so it must not block.
  std::function<bool()> may_send;

  // If set, takes a 2xx body in pieces, after one empty call when the headers are in. It runs on the
  // client's thread, so it must not block or send. An error from it ends the request with that error.
  std::function<absl::Status(std::string_view)> on_data;
};

struct Response {
  int code = 0;
  TextMap headers;  // Names in lower case; repeated values joined by ", ".
  std::string body;

  bool ok() const { return code >= 200 && code < 300; }
};

// A pool of connections, multiplexed where the server speaks HTTP/2. Thread-safe. An error means that
// no whole response came: Unavailable, DeadlineExceeded, Cancelled or ResourceExhausted. Its text holds
// neither the URL's path nor a timing, so that one fault always reads the same.
class Client {
 public:
  Client();
  ~Client();  // No call may be in progress.

  absl::StatusOr<Response> Send(const Request& request);

  // Sends all at once and returns the results in the same order.
  std::vector<absl::StatusOr<Response>> SendAll(std::span<const Request> requests);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

// Escapes `text` for use as one path segment or query value.
std::string Escape(std::string_view text);

// How long a Retry-After header, in seconds or as a date, asks us to wait.
std::optional<absl::Duration> RetryAfter(const Response& response, absl::Time now);

}  // namespace chandler::http
