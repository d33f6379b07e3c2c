#pragma once

#include <span>
#include <string>

#include "libs/common/base/status.h"
#include "services/resolver/select/catalogs.h"

namespace chandler::api {

// One page of a list that is computed afresh for each call. A token names the catalogs' state, the request
// and a position, so any replica can go on from it.
class Page {
 public:
  // `question` holds the call's name and its parameters other than the paging ones.
  static absl::StatusOr<Page> Open(const select::CatalogList& catalogs, std::string_view question,
                                   int32_t size, std::string_view token);

  template <typename Items>
  auto Of(const Items& items) const {
    const auto rest = std::span(items).subspan(std::min(start_, items.size()));
    return rest.first(std::min(size_, rest.size()));
  }

  // Empty if this page is the last of `total` items.
  std::string NextToken(size_t total) const;

 private:
  std::string prefix_;
  size_t start_ = 0;
  size_t size_ = 0;
};

}  // namespace chandler::api
