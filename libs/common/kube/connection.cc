#include "libs/common/kube/connection.h"

#include <numeric>

#include <absl/time/clock.h>
#include <unistd.h>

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

std::optional<absl::Duration> RetryDelay(const http::Request& request,
                                         const absl::StatusOr<http::Response>& response, int attempt) {
  if (!response.ok()) {
    const bool repeatable =
        request.method == "GET" && !request.on_data && absl::IsUnavailable(response.status());
    return repeatable && attempt == 1 ? std::optional(absl::ZeroDuration()) : std::nullopt;
  }
  // A 504 for a version that the server has not reached also names a delay, but waiting does not cure it.
  if (response->code == 429 ||
      (response->code >= 500 && !absl::IsOutOfRange(ApiError(response->code, response->body)))) {
    return http::RetryAfter(*response, absl::Now());
  }
  return std::nullopt;
}

}  // namespace

Connection::Connection(Config config)
    : config_(std::move(config)),
      transport_(std::make_shared<http::Transport>(config_.transport)),
      token_(config_.token, config_.token_file) {}

void Connection::Address(http::Request& request) const {
  request.url.insert(0, config_.server);
  request.max_body_bytes = kMaxReplyBytes;
  if (config_.request_timeout && !request.on_data) request.timeout = *config_.request_timeout;
  // Our own groups must not widen what an impersonated account may do.
  if (request.more_headers.empty()) request.more_headers = config_.impersonation;
  // In an audit log, the pid tells apart replicas that share a host and an account.
  request.headers["User-Agent"] = fmt::format("chandler/{} (pid {})", ReleaseVersion(), getpid());
}

absl::StatusOr<Connection::Credential> Connection::CurrentCredential(const std::stop_token& stop) {
  if (config_.plugin == nullptr) return Credential{token_.Get(absl::Now()), nullptr, transport_};
  ASSIGN_OR_RETURN(const auto login, config_.plugin->Get(absl::Now(), stop));
  // libcurl never reuses a connection that was made with another certificate.
  auto transport = std::make_shared<http::Transport>(*transport_);
  transport->client_certificate = login->certificate;
  transport->client_key = login->key;
  return Credential{login->token, login, std::move(transport)};
}

void Connection::Credential::AddTo(http::Request& request) const {
  request.transport = transport;
  request.headers.erase("Authorization");
  if (!token.empty()) request.headers["Authorization"] = "Bearer " + token;
}

bool Connection::Replace(const Credential& refused, int attempt) {
  if (config_.plugin == nullptr) {
    token_.Expire();
    return token_.Get(absl::Now()) != refused.token;
  }
  config_.plugin->Expire(refused.login);
  return attempt == 1;  // Each run may ask the user to log in.
}

absl::StatusOr<http::Request> Connection::Prepare(http::Request request) {
  Address(request);
  ASSIGN_OR_RETURN(const Credential credential, CurrentCredential({}));
  credential.AddTo(request);
  return request;
}

std::vector<absl::StatusOr<std::string>> Connection::SendAll(std::vector<http::Request> requests,
                                                             const std::function<bool()>& may_write) {
  for (http::Request& request : requests) {
    Address(request);
    if (request.method != "GET") request.may_send = may_write;
  }
  std::vector<absl::StatusOr<std::string>> results(requests.size());
  std::vector<size_t> places(requests.size());  // Where each of `requests` has its result.
  std::iota(places.begin(), places.end(), 0);
  for (int attempt = 1; !requests.empty(); ++attempt) {
    const absl::StatusOr<Credential> credential = CurrentCredential(requests.front().stop);
    if (!credential.ok()) {
      for (const size_t place : places) results[place] = credential.status();
      break;
    }
    for (http::Request& request : requests) credential->AddTo(request);
    std::vector<absl::StatusOr<http::Response>> responses = client_.SendAll(requests);
    std::vector<http::Request> repeats;
    std::vector<size_t> repeat_places;
    absl::Duration pause;
    for (size_t i = 0; i < requests.size(); ++i) {
      if (requests[i].may_send && absl::IsCancelled(responses[i].status()) &&
          !requests[i].stop.stop_requested()) {
        results[places[i]] = absl::UnavailableError("this replica is not the leader");
        continue;
      }
      Count(requests[i], responses[i]);
      std::optional<absl::Duration> delay = RetryDelay(requests[i], responses[i], attempt);
      if (responses[i].ok() && responses[i]->code == 401 && Replace(*credential, attempt))
        delay = absl::ZeroDuration();
      if (delay && attempt < (requests[i].on_data ? kMaxWatchAttempts : kMaxAttempts)) {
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

void Connection::Count(const http::Request& request, const absl::StatusOr<http::Response>& response) const {
  static auto& requests = metrics::Counters("rest_client_requests_total", "Requests to the API server.");
  requests
      .Add({{"code", response.ok() ? std::to_string(response->code) : "<error>"},
            {"method", request.method},
            {"host", config_.server.substr(config_.server.find("//") + 2)}})
      .Increment();
}

}  // namespace chandler::kube
