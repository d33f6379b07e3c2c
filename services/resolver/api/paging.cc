#include "services/resolver/api/paging.h"

#include "libs/common/base/digest.h"

namespace chandler::api {
namespace {

constexpr int32_t kDefaultPageSize = 100;
constexpr int32_t kMaxPageSize = 1000;
constexpr size_t kHashDigits = 16;

}  // namespace

absl::StatusOr<Page> Page::Open(const select::CatalogList& catalogs, std::string_view question, int32_t size,
                                std::string_view token) {
  if (size < 0) return absl::InvalidArgumentError("page_size must not be negative");
  const std::string asked = Sha256Hex(question).substr(0, kHashDigits);
  Page page;
  page.prefix_ = asked + catalogs.fingerprint().substr(0, kHashDigits);
  page.size_ = size == 0 ? kDefaultPageSize : std::min(size, kMaxPageSize);
  if (token.empty()) return page;

  const auto start = ParseInteger<uint32_t>(token.substr(std::min(token.size(), page.prefix_.size())));
  if (!start || !token.starts_with(asked)) {
    return absl::InvalidArgumentError("page_token is not from an earlier page of this request");
  }
  if (!token.starts_with(page.prefix_)) {
    return absl::AbortedError(
        "the catalogs have changed since the first page; start again without page_token");
  }
  page.start_ = *start;
  return page;
}

std::string Page::NextToken(size_t total) const {
  return start_ + size_ < total ? fmt::format("{}{}", prefix_, start_ + size_) : "";
}

}  // namespace chandler::api
