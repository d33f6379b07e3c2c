#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/time/time.h>

namespace httplib {
struct Request;
}  // namespace httplib

// What a request's headers ask for, by RFC 9110.
namespace chandler::catalog_http {

struct Validators {
  std::string etag;  // With its quotes.
  absl::Time modified;
};

std::string FormatHttpDate(absl::Time time);

bool AcceptsGzip(const httplib::Request& request);

// 304 or 412 if a precondition ends the request.
std::optional<int> FailedPrecondition(const httplib::Request& request, const Validators& validators);

// Whether If-Range, if there is one, lets the Range header stand.
bool IsRangeCurrent(const httplib::Request& request, const Validators& validators);

}  // namespace chandler::catalog_http
