#pragma once

#include <curl/curl.h>

#include "libs/common/http/client.h"

namespace chandler::http {

// One request as a libcurl handle, and what has come back so far. `request` must outlive it.
class Transfer {
 public:
  explicit Transfer(const Request& request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  CURL* handle() const { return handle_; }
  const Request& request() const { return request_; }

  // Not OK if the request cannot be sent as it is.
  const absl::Status& refusal() const { return failure_; }

  absl::StatusOr<Response> Finish(CURLcode code);

 private:
  void AddHeader(std::string_view name, std::string_view value);
  void UseTransport(const Transport& transport);
  absl::Status TakeHeader(std::string_view line);
  absl::Status TakeBody(std::string_view bytes);
  template <absl::Status (Transfer::*Take)(std::string_view)>
  static size_t Receive(char* data, size_t, size_t size, void* self);

  const Request& request_;
  CURL* const handle_;
  curl_slist* headers_ = nullptr;
  curl_slist* connect_to_ = nullptr;
  char error_text_[CURL_ERROR_SIZE] = {};
  absl::Status failure_;
  Response response_;
};

}  // namespace chandler::http
