#pragma once

#include <optional>
#include <string>

#include <absl/time/time.h>

#include "libs/common/json/json.h"

namespace chandler::controllers {

// What is known of an available ClusterCatalog.
struct CatalogFacts {
  std::optional<absl::StatusOr<std::string>>
      pulled;            // The image by digest; nullopt during the first attempt.
  std::string unserved;  // Why the content that the status names cannot be served, if it cannot.
  std::string base_url;
};

// Each gives the status that follows `stored`.
json::Value CatalogStatus(const json::Value& stored, int64_t generation, const CatalogFacts& facts,
                          absl::Time now);
json::Value UnavailableCatalogStatus(const json::Value& stored, int64_t generation, absl::Time now);
json::Value DeletedCatalogStatus(const json::Value& stored, int64_t generation, absl::Time now);

}  // namespace chandler::controllers
