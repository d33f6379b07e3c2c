#include "libs/common/kube/errors.h"

#include "libs/common/json/json.h"

namespace chandler::kube {
namespace {

absl::StatusCode CodeOf(int http_code, const json::Value& status) {
  using Code = absl::StatusCode;
  for (const json::Value& cause : json::Items(status, "details.causes")) {
    if (json::Text(cause, "reason") == "ResourceVersionTooLarge") return Code::kOutOfRange;
  }
  switch (http_code) {
    case 400:
    case 405:
    case 413:
    case 415:
    case 422:
      return Code::kInvalidArgument;
    case 401:
      return Code::kUnauthenticated;
    case 403:
      return Code::kPermissionDenied;
    case 404:
      return json::Text(status, "details.name").empty() ? Code::kUnimplemented : Code::kNotFound;
    case 409:
      return json::Text(status, "reason") == "AlreadyExists" ? Code::kAlreadyExists : Code::kAborted;
    case 410:
      return Code::kOutOfRange;
    case 429:
      return Code::kResourceExhausted;
    default:
      return Code::kUnavailable;
  }
}

}  // namespace

absl::Status ApiError(int http_code, std::string_view body) {
  const json::Value status = json::Parse(body).value_or(nullptr);
  std::string message(json::Text(status, "message"));
  if (message.empty()) {
    constexpr size_t kExcerptBytes = 200;
    message =
        fmt::format("the API server answered {} {}", http_code, Quote(Trim(body.substr(0, kExcerptBytes))));
  }
  return {CodeOf(http_code, status), message};
}

}  // namespace chandler::kube
