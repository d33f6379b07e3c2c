#include "libs/common/http/socket.h"

#include "libs/common/http/transfer.h"

namespace chandler::http {

Socket::Socket(Request request)
    : request_(std::move(request)), transfer_(std::make_unique<Transfer>(request_)) {}

Socket::~Socket() = default;

absl::StatusOr<std::unique_ptr<Socket>> Socket::Connect(Request request) {
  auto socket = std::make_unique<Socket>(std::move(request));
  RETURN_IF_ERROR(socket->transfer_->refusal());
  CURL* handle = socket->transfer_->handle();
  curl_easy_setopt(handle, CURLOPT_CONNECT_ONLY, 1L);
  curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(handle, CURLOPT_HTTPPROXYTUNNEL, 1L);
  RETURN_IF_ERROR(socket->transfer_->Finish(curl_easy_perform(handle)));
  return socket;
}

int Socket::descriptor() const {
  curl_socket_t active = CURL_SOCKET_BAD;
  curl_easy_getinfo(transfer_->handle(), CURLINFO_ACTIVESOCKET, &active);
  return active;
}

std::optional<size_t> Socket::Read(std::span<char> bytes) {
  size_t count = 0;
  if (curl_easy_recv(transfer_->handle(), bytes.data(), bytes.size(), &count) == CURLE_AGAIN)
    return std::nullopt;
  return count;
}

std::optional<size_t> Socket::Write(std::span<const char> bytes) {
  size_t count = 0;
  if (curl_easy_send(transfer_->handle(), bytes.data(), bytes.size(), &count) == CURLE_AGAIN)
    return std::nullopt;
  return count;
}

}  // namespace chandler::http
