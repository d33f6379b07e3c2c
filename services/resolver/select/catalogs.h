#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/synchronization/mutex.h>

#include "libs/common/base/text.h"
#include "services/resolver/catalog/snapshot.h"

namespace chandler::select {

inline constexpr std::string_view kCatalogNameLabel = "olm.operatorframework.io/metadata.name";

// A catalog that decisions may use. One whose availabilityMode is Unavailable is left out altogether.
struct Catalog {
  std::string name;
  int32_t priority = 0;
  TextMap labels;
  std::string image;                                  // The digest reference that `snapshot` came from.
  std::shared_ptr<const catalog::Snapshot> snapshot;  // Its last good content; null if it never had any.
  std::string problem;                                // Why there is no snapshot.
};

// All catalogs at one moment. It never changes.
class CatalogList {
 public:
  // Names must be unique. Gives each catalog its kCatalogNameLabel.
  explicit CatalogList(std::vector<Catalog> catalogs);

  // By name.
  std::span<const Catalog> catalogs() const { return catalogs_; }

  // Equal, in any process, for lists with the same names, priorities, labels and images.
  const std::string& fingerprint() const { return fingerprint_; }

 private:
  std::vector<Catalog> catalogs_;
  std::string fingerprint_;
};

// The current list, swapped whole. Thread-safe.
class CatalogHolder {
 public:
  void Set(std::vector<Catalog> catalogs) ABSL_LOCKS_EXCLUDED(mutex_);

  // Null until the first Set: not knowing the catalogs is different from there being none.
  std::shared_ptr<const CatalogList> Get() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  mutable absl::Mutex mutex_;
  std::shared_ptr<const CatalogList> current_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::select
