#include "libs/common/http/transfer.h"

#include <absl/strings/ascii.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "libs/common/http/roots.h"

namespace chandler::http {
namespace {

constexpr long kConnectTimeoutSeconds = 10;
// libcurl cannot time HTTP/2 pings, so TCP has to notice a dead peer: after this much silence, and nine
// probes this far apart.
constexpr long kKeepaliveIdleSeconds = 15;
constexpr long kKeepaliveIntervalSeconds = 3;

// Keepalive says nothing while sent data is unacknowledged, which the kernel would retry for 15 minutes.
int LimitUnacknowledgedTime(void* /*context*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  const unsigned milliseconds = 45'000;
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
  return CURL_SOCKOPT_OK;
}

void SetPem(CURL* handle, CURLoption option, const std::string& pem) {
  if (pem.empty()) return;
  curl_blob blob = {const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
  curl_easy_setopt(handle, option, &blob);
}

// libcurl writes "after 12 ms" into its errors; a condition that held it would change on every retry.
std::string WithoutTiming(std::string text) {
  const size_t start = text.find(" after ");
  if (start != std::string::npos) text.erase(start, text.find(':', start) - start);
  return text;
}

}  // namespace

template <absl::Status (Transfer::*Take)(std::string_view)>
size_t Transfer::Receive(char* data, size_t /*one*/, size_t size, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  transfer.failure_.Update((transfer.*Take)({data, size}));
  return transfer.failure_.ok() ? size : size + 1;
}

Transfer::Transfer(const Request& request) : request_(request), handle_(curl_easy_init()) {
  curl_easy_setopt(handle_, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle_, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle_, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle_, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle_, CURLOPT_PIPEWAIT, request.url.starts_with("https") ? 1L : 0L);
  curl_easy_setopt(handle_, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(handle_, CURLOPT_ERRORBUFFER, error_text_);
  curl_easy_setopt(handle_, CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
  curl_easy_setopt(handle_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle_, CURLOPT_TCP_KEEPIDLE, kKeepaliveIdleSeconds);
  curl_easy_setopt(handle_, CURLOPT_TCP_KEEPINTVL, kKeepaliveIntervalSeconds);
  curl_easy_setopt(handle_, CURLOPT_SOCKOPTFUNCTION, &LimitUnacknowledgedTime);
  curl_easy_setopt(handle_, CURLOPT_HEADERFUNCTION, &Receive<&Transfer::TakeHeader>);
  curl_easy_setopt(handle_, CURLOPT_HEADERDATA, this);
  curl_easy_setopt(handle_, CURLOPT_WRITEFUNCTION, &Receive<&Transfer::TakeBody>);
  curl_easy_setopt(handle_, CURLOPT_WRITEDATA, this);
  if (request.timeout != absl::InfiniteDuration()) {
    curl_easy_setopt(handle_, CURLOPT_TIMEOUT_MS,
                     static_cast<long>(absl::ToInt64Milliseconds(request.timeout)));
  }
  if (request.stall_timeout != absl::InfiniteDuration()) {
    curl_easy_setopt(handle_, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle_, CURLOPT_LOW_SPEED_TIME,
                     static_cast<long>(absl::ToInt64Seconds(request.stall_timeout)));
  }
  if (request.method == "HEAD") {
    curl_easy_setopt(handle_, CURLOPT_NOBODY, 1L);
  } else if (request.method != "GET") {
    curl_easy_setopt(handle_, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(handle_, CURLOPT_POSTFIELDS, request.body.data());
    curl_easy_setopt(handle_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    headers_ = curl_slist_append(headers_, "Expect:");
  }
  for (const auto& [name, value] : request.headers) AddHeader(name, value);
  for (const auto& [name, value] : request.more_headers) AddHeader(name, value);
  curl_easy_setopt(handle_, CURLOPT_HTTPHEADER, headers_);
  if (request.transport) UseTransport(*request.transport);
}

Transfer::~Transfer() {
  curl_easy_cleanup(handle_);
  curl_slist_free_all(headers_);
  curl_slist_free_all(connect_to_);
}

void Transfer::AddHeader(std::string_view name, std::string_view value) {
  const std::string line = fmt::format("{}: {}", name, value);
  if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
    failure_ = absl::InvalidArgumentError(fmt::format("header {} holds a line break", Quote(name)));
  }
  headers_ = curl_slist_append(headers_, line.c_str());
}

void Transfer::UseTransport(const Transport& transport) {
  if (transport.roots) {
    transport.roots->ApplyTo(handle_);
  } else if (!transport.trusted_certificates.empty()) {
    curl_easy_setopt(handle_, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(handle_, CURLOPT_CAPATH, nullptr);
    SetPem(handle_, CURLOPT_CAINFO_BLOB, transport.trusted_certificates);
  }
  SetPem(handle_, CURLOPT_SSLCERT_BLOB, transport.client_certificate);
  SetPem(handle_, CURLOPT_SSLKEY_BLOB, transport.client_key);
  if (transport.skip_verification) {
    curl_easy_setopt(handle_, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(handle_, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (!transport.connect_to.empty()) {
    connect_to_ = curl_slist_append(nullptr, ("::" + transport.connect_to).c_str());
    curl_easy_setopt(handle_, CURLOPT_CONNECT_TO, connect_to_);
  }
  if (transport.proxy) {
    curl_easy_setopt(handle_, CURLOPT_PROXY, transport.proxy->c_str());
    curl_easy_setopt(handle_, CURLOPT_NOPROXY, "");
  }
}

absl::Status Transfer::TakeHeader(std::string_view line) {
  line = Trim(line);
  if (line.starts_with("HTTP/")) {
    response_ = {.code = ParseInteger<int>(line.substr(line.find(' ') + 1, 3)).value_or(0)};
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    std::string& value = response_.headers[absl::AsciiStrToLower(ToAbsl(line.substr(0, colon)))];
    if (!value.empty()) value += ", ";
    value += Trim(line.substr(colon + 1));
  } else if (line.empty() && response_.ok() && request_.on_data) {
    return request_.on_data({});
  }
  return absl::OkStatus();
}

absl::Status Transfer::TakeBody(std::string_view bytes) {
  if (response_.ok() && request_.on_data) return request_.on_data(bytes);
  if (response_.body.size() + bytes.size() > request_.max_body_bytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the response is over {} bytes", request_.max_body_bytes));
  }
  response_.body += bytes;
  return absl::OkStatus();
}

absl::StatusOr<Response> Transfer::Finish(CURLcode code) {
  RETURN_IF_ERROR(failure_);
  if (code == CURLE_OK) return std::move(response_);
  if (code == CURLE_ABORTED_BY_CALLBACK) return absl::CancelledError("the request was cancelled");
  long tunnel_answer = 0;
  curl_easy_getinfo(handle_, CURLINFO_HTTP_CONNECTCODE, &tunnel_answer);
  if (tunnel_answer >= 300) {
    return absl::UnavailableError(fmt::format("proxyconnect: the proxy answered {}", tunnel_answer));
  }
  // With a proxy, it is the only peer that libcurl looks up and dials.
  const bool proxied = request_.transport && !request_.transport->proxy.value_or("").empty();
  if (proxied && (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_PROXY ||
                  std::string_view(error_text_).starts_with("Failed to connect"))) {
    return absl::UnavailableError(fmt::format("proxyconnect: {}", curl_easy_strerror(code)));
  }
  if (code == CURLE_OPERATION_TIMEDOUT)
    return absl::DeadlineExceededError("the server did not answer in time");
  // Only these errors have a text that both adds something and stays the same between attempts.
  const bool detailed = code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
                        code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_PEER_FAILED_VERIFICATION ||
                        code == CURLE_SSL_CONNECT_ERROR;
  return absl::UnavailableError(detailed && error_text_[0] != '\0' ? WithoutTiming(error_text_)
                                                                   : curl_easy_strerror(code));
}

}  // namespace chandler::http
