#include "services/resolver/catalog_http/headers.h"

#include <absl/strings/ascii.h>
#include <httplib.h>

#include "libs/common/base/text.h"

namespace chandler::catalog_http {
namespace {

constexpr char kHttpDate[] = "%a, %d %b %Y %H:%M:%S GMT";

// The items of a comma-separated header, over all its lines.
std::vector<std::string_view> ItemsOf(const httplib::Request& request, const std::string& header) {
  std::vector<std::string_view> items;
  for (auto [line, end] = request.headers.equal_range(header); line != end; ++line) {
    for (const std::string_view item : Split(line->second, ',')) items.push_back(Trim(item));
  }
  return items;
}

std::optional<absl::Time> DateIn(const httplib::Request& request, const std::string& header) {
  absl::Time time;
  if (!absl::ParseTime(kHttpDate, request.get_header_value(header), &time, nullptr)) return std::nullopt;
  return time;
}

}  // namespace

std::string FormatHttpDate(absl::Time time) { return absl::FormatTime(kHttpDate, time, absl::UTCTimeZone()); }

bool AcceptsGzip(const httplib::Request& request) {
  bool accepts_any = false;
  for (const std::string_view item : ItemsOf(request, "Accept-Encoding")) {
    const std::string lowered = absl::AsciiStrToLower(ToAbsl(item));
    const std::vector<std::string_view> parts = Split(lowered, ';');
    const std::string_view weight = Trim(parts.back());
    const bool refused =
        weight.starts_with("q=") && weight.find_first_not_of("0.", 2) == std::string_view::npos;
    if (Trim(parts.front()) == "gzip") return !refused;
    if (Trim(parts.front()) == "*") accepts_any = !refused;
  }
  return accepts_any;
}

std::optional<int> FailedPrecondition(const httplib::Request& request, const Validators& validators) {
  const auto is_ours = [&](std::string_view tag) { return tag == "*" || tag == validators.etag; };
  const auto is_weakly_ours = [&](std::string_view tag) {
    return is_ours(tag.substr(tag.starts_with("W/") ? 2 : 0));
  };
  if (const auto tags = ItemsOf(request, "If-Match"); !tags.empty()) {
    if (std::ranges::none_of(tags, is_ours)) return 412;
  } else if (const auto date = DateIn(request, "If-Unmodified-Since"); date && validators.modified > *date) {
    return 412;
  }
  if (const auto tags = ItemsOf(request, "If-None-Match"); !tags.empty()) {
    if (std::ranges::any_of(tags, is_weakly_ours)) return 304;
  } else if (const auto date = DateIn(request, "If-Modified-Since"); date && validators.modified <= *date) {
    return 304;
  }
  return std::nullopt;
}

bool IsRangeCurrent(const httplib::Request& request, const Validators& validators) {
  return !request.has_header("If-Range") || request.get_header_value("If-Range") == validators.etag ||
         DateIn(request, "If-Range") == validators.modified;
}

}  // namespace chandler::catalog_http
