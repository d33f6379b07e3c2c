#include "services/resolver/image/session.h"

#include <absl/strings/escaping.h>
#include <absl/time/clock.h>
#include <re2/re2.h>

#include "libs/common/json/json.h"
#include "services/resolver/image/proxy.h"

namespace chandler::image {
namespace {

constexpr int kMaxRedirects = 10;
constexpr int kTriesWhenThrottled = 5;
constexpr size_t kMaxTokenReplyBytes = size_t{1} << 20;

bool IsRedirect(int code) { return code == 301 || code == 302 || code == 303 || code == 307 || code == 308; }

std::string BasicAuthorization(const Login& login) {
  return "Basic " + absl::Base64Escape(login.user_and_password);
}

}  // namespace

Session::Session(http::Client& client, const Options& options, Source source, Login login,
                 std::shared_ptr<const Certificates::Transports> transports, std::stop_token stop)
    : client_(client),
      options_(options),
      source_(std::move(source)),
      login_(std::move(login)),
      transports_(std::move(transports)),
      stop_(std::move(stop)) {
  // libcurl offers a server one client certificate, so several are tried in turn.
  for (const http::Transport& transport : *transports_) routes_.push_back({"https", &transport});
  if (source_.insecure) routes_.push_back({"http", &transports_->front()});
}

absl::StatusOr<http::Response> Session::Get(std::string_view path, http::Request request) {
  ASSIGN_OR_RETURN(Answer answer, SendToRegistry(path, request));
  // This also renews a token that expired during a long pull. Other hosts' challenges go unanswered.
  if (answer.response.code == 401 && answer.from_first_origin) {
    ASSIGN_OR_RETURN(std::string authorization,
                     Authorize(ParseChallenges(Lookup(answer.response.headers, "www-authenticate"))));
    if (authorization != authorization_) {
      authorization_ = std::move(authorization);
      ASSIGN_OR_RETURN(answer, SendToRegistry(path, request));
    }
  }
  if (!answer.response.ok()) {
    return Refusal(answer.from_first_origin ? "the registry" : "the registry's storage", answer.response);
  }
  return std::move(answer.response);
}

absl::StatusOr<Session::Answer> Session::SendToRegistry(std::string_view path, http::Request& request) {
  const Reference& image = source_.reference;
  const std::string host = image.registry == "docker.io" ? "registry-1.docker.io" : image.registry;
  if (!authorization_.empty()) request.headers["Authorization"] = authorization_;
  absl::Status first_failure;
  for (;; routes_.erase(routes_.begin())) {
    absl::StatusOr<Answer> answer = SendPatiently(
        fmt::format("{}://{}/v2/{}/{}", routes_.front().scheme, host, image.repository, path), request);
    if (answer.ok()) routes_.resize(1);
    if (answer.ok() || stop_.stop_requested()) return answer;
    first_failure.Update(answer.status());
    if (routes_.size() == 1) return first_failure;
  }
}

absl::StatusOr<Session::Answer> Session::SendPatiently(const std::string& url, const http::Request& request) {
  for (int tries = 1;; ++tries) {
    ASSIGN_OR_RETURN(Answer answer, FollowRedirects(url, request));
    if (answer.response.code != 429 || tries == kTriesWhenThrottled) return answer;
    const Backoff& backoff = options_.throttled;
    const absl::Duration wait = http::RetryAfter(answer.response, absl::Now()).value_or(backoff.After(tries));
    if (!SleepFor(std::min(wait, backoff.longest), stop_))
      return absl::CancelledError("the pull was cancelled");
  }
}

absl::StatusOr<Session::Answer> Session::FollowRedirects(const std::string& url, http::Request request) {
  const std::optional<http::Url> first = http::ParseUrl(url);
  std::optional<http::Url> next = first;
  bool from_first_origin = true;
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    if (!next) return absl::UnavailableError("the registry's address, or one that it gave, is not a URL");
    if (next->scheme != "https" && !source_.insecure) {
      return absl::UnavailableError(
          fmt::format("the registry points to {} over plain HTTP, and is not marked insecure", next->host));
    }
    if (!next->SameOrigin(*first)) {
      if (!request.body.empty())
        return absl::UnavailableError("the token service redirects a login to another host");
      request.headers.erase("Authorization");
      from_first_origin = false;
    }
    auto transport = std::make_shared<http::Transport>(*routes_.front().transport);
    transport->skip_verification = source_.insecure;
    transport->proxy = ProxyFor(options_.proxies, *next);
    request.transport = std::move(transport);
    request.url = next->text;
    request.stop = stop_;
    absl::StatusOr<http::Response> response = client_.Send(request);
    if (absl::IsCancelled(response.status())) return response.status();
    if (!response.ok()) return absl::UnavailableError(response.status().message());
    if (!IsRedirect(response->code)) return Answer{*std::move(response), from_first_origin};
    next = http::ParseUrl(std::string(Lookup(response->headers, "location")), &*next);
  }
  return absl::UnavailableError(fmt::format("stopped after {} redirects", kMaxRedirects));
}

// The Authorization header that answers the best of the challenges; empty if none can be answered.
absl::StatusOr<std::string> Session::Authorize(const std::vector<Challenge>& challenges) {
  if (const auto bearer = std::ranges::find(challenges, "bearer", &Challenge::scheme);
      bearer != challenges.end()) {
    if (!login_.registry_token.empty()) return "Bearer " + login_.registry_token;
    ASSIGN_OR_RETURN(const std::string token, FetchToken(bearer->parameters));
    return "Bearer " + token;
  }
  const bool basic = std::ranges::find(challenges, "basic", &Challenge::scheme) != challenges.end();
  return basic && !login_.user_and_password.empty() ? BasicAuthorization(login_) : "";
}

absl::StatusOr<std::string> Session::FetchToken(const TextMap& challenge) {
  const std::string pull_scope = fmt::format("repository:{}:pull", source_.reference.repository);
  std::string form = "scope=" + http::Escape(pull_scope);
  const std::string_view scope = Lookup(challenge, "scope");
  if (Lookup(challenge, "error") == "insufficient_scope" && !scope.empty() && scope != pull_scope) {
    form += "&scope=" + http::Escape(scope);
  }
  if (challenge.contains("service")) form += "&service=" + http::Escape(Lookup(challenge, "service"));

  std::string url(Lookup(challenge, "realm"));
  http::Request request = {.max_body_bytes = kMaxTokenReplyBytes};
  if (!login_.identity_token.empty()) {
    request.method = "POST";
    request.headers["Content-Type"] = "application/x-www-form-urlencoded";
    request.body = fmt::format("{}&client_id=chandler&grant_type=refresh_token&refresh_token={}", form,
                               http::Escape(login_.identity_token));
  } else {
    url += (url.find('?') == std::string::npos ? '?' : '&') + form;
    if (!login_.user_and_password.empty()) request.headers["Authorization"] = BasicAuthorization(login_);
  }
  const absl::StatusOr<Answer> answer = SendPatiently(url, request);
  if (!answer.ok()) return Prefixed("asking for a token", answer.status());
  if (!answer->response.ok()) return Refusal("the token service", answer->response);
  const json::Value reply = json::Parse(answer->response.body).value_or(nullptr);
  for (const std::string_view field : {"token", "access_token"}) {
    if (!json::Text(reply, field).empty()) return std::string(json::Text(reply, field));
  }
  return absl::UnavailableError("the token service's answer holds no token");
}

// The server's own message is left out: it may echo a credential, or hold an ID that differs every time.
absl::Status Session::Refusal(std::string_view who, const http::Response& response) const {
  static const RE2 error_code("[A-Z_]{1,40}");
  std::string text = fmt::format("{} answered {}", who, response.code);
  const json::Value body = json::Parse(response.body).value_or(nullptr);
  if (const json::Array& errors = json::Items(body, "errors"); !errors.empty()) {
    const std::string_view code = json::Text(errors.front(), "code");
    if (RE2::FullMatch(code, error_code)) text += fmt::format(" {}", code);
  }
  if (response.code == 401 || response.code == 403) {
    text += login_.empty() ? "; no credentials are configured for this repository"
                           : "; check the credentials configured for this repository";
  }
  return absl::UnavailableError(text);
}

}  // namespace chandler::image
