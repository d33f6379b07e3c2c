#include "libs/common/kube/connection.h"

#include <numeric>

#include <absl/time/clock.h>

#include "libs/common/base/release.h"
#include "libs/common/base/waiting.h"
#include "libs/common/kube/errors.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::kube {
namespace {

constexpr int kMaxAttempts = 11;      // As many as client-go makes.
constexpr int kMaxWatchAttempts = 2;  // Its follower must soon hear that changes are being missed.
constexpr absl::Duration kLongestRetryDelay = absl::Seconds(30);
constexpr size_t kMaxReplyBytes = size_t{512} << 20;  // A page of the largest objects that etcd takes.

absl::StatusOr<std::string> BodyOf(absl::StatusOr<http::Response> response) {
  if (absl::IsUnavailable(response.status()) || absl::IsDeadlineExceeded(response.status())) {
    return Prefixed("cannot reach the API server", response.status());
  }
  RETURN_IF_ERROR(response);
  if (!response->ok()) return ApiError(response->code, response->body);
  return std::move(response->body);
}

}  // namespace

Connection::Connection(Config config)
    : server_(std::move(config.server)),
      headers_(std::move(config.headers)),
      transport_(std::make_shared<http::Transport>(std::move(config.transport))),
      token_(std::move(config.token), std::move(config.token_file)) {}

std::vector<absl::StatusOr<std::string>> Connection::SendAll(std::vector<http::Request> requests,
                                                             const std::function<bool()>& may_write) {
  for (http::Request& request : requests) {
    request.url.insert(0, server_);
    request.transport = transport_;
    request.max_body_bytes = kMaxReplyBytes;
    request.headers.insert(headers_.begin(), headers_.end());
    request.headers["User-Agent"] = fmt::format("chandler/{}", ReleaseVersion());
  }
  std::vector<absl::StatusOr<std::string>> results(requests.size());
  std::vector<size_t> places(requests.size());  // Where each of `requests` has its result.
  std::iota(places.begin(), places.end(), 0);
  for (int attempt = 1; !requests.empty(); ++attempt) {
    const bool writes =
        std::ranges::any_of(requests, [](const auto& request) { return request.method != "GET"; });
    if (writes && may_write && !may_write()) {
      for (const size_t place : places)
        results[place] = absl::UnavailableError("this replica is not the leader");
      break;
    }
    if (const std::string token = token_.Get(absl::Now()); !token.empty()) {
      for (http::Request& request : requests) request.headers["Authorization"] = "Bearer " + token;
    }
    std::vector<absl::StatusOr<http::Response>> responses = client_.SendAll(requests);
    std::vector<http::Request> repeats;
    std::vector<size_t> repeat_places;
    absl::Duration pause;
    for (size_t i = 0; i < requests.size(); ++i) {
      Count(requests[i], responses[i]);
      if (const auto delay = RetryDelay(requests[i], responses[i], attempt)) {
        pause = std::max(pause, std::min(*delay, kLongestRetryDelay));
        repeats.push_back(std::move(requests[i]));
        repeat_places.push_back(places[i]);
      }
      results[places[i]] = BodyOf(std::move(responses[i]));
    }
    requests = std::move(repeats);
    places = std::move(repeat_places);
    if (!requests.empty() && !SleepFor(pause, requests.front().stop)) break;
  }
  return results;
}

absl::StatusOr<std::string> Connection::Get(std::string path, const std::stop_token& stop) {
  return std::move(
      SendAll({{.url = std::move(path), .headers = {{"Accept", "application/json"}}, .stop = stop}}).front());
}

std::optional<absl::Duration> Connection::RetryDelay(const http::Request& request,
                                                     const absl::StatusOr<http::Response>& response,
                                                     int attempt) {
  if (attempt == (request.on_data ? kMaxWatchAttempts : kMaxAttempts)) return std::nullopt;
  if (!response.ok()) {
    const bool repeatable =
        request.method == "GET" && !request.on_data && absl::IsUnavailable(response.status());
    return repeatable && attempt == 1 ? std::optional(absl::ZeroDuration()) : std::nullopt;
  }
  if (response->code == 401) {
    token_.Expire();
    const std::string token = token_.Get(absl::Now());
    const bool rotated = !token.empty() && Lookup(request.headers, "Authorization") != "Bearer " + token;
    return rotated ? std::optional(absl::ZeroDuration()) : std::nullopt;
  }
  // A 504 for a version that the server has not reached also names a delay, but waiting does not cure it.
  if (response->code == 429 ||
      (response->code >= 500 && !absl::IsOutOfRange(ApiError(response->code, response->body)))) {
    return http::RetryAfter(*response, absl::Now());
  }
  return std::nullopt;
}

void Connection::Count(const http::Request& request, const absl::StatusOr<http::Response>& response) const {
  static auto& requests = metrics::Counters("rest_client_requests_total", "Requests to the API server.");
  requests
      .Add({{"code", response.ok() ? std::to_string(response->code) : "<error>"},
            {"method", request.method},
            {"host", server_.substr(server_.find("//") + 2)}})
      .Increment();
}

}  // namespace chandler::kube
