#include "services/resolver/select/catalogs.h"

#include <algorithm>

#include "libs/common/base/digest.h"

namespace chandler::select {

CatalogList::CatalogList(std::vector<Catalog> catalogs) : catalogs_(std::move(catalogs)) {
  std::ranges::sort(catalogs_, {}, &Catalog::name);
  Hasher hasher;
  for (Catalog& one : catalogs_) {
    one.labels[std::string(kCatalogNameLabel)] = one.name;
    hasher.Add(fmt::format("\n{} {:?} {}", one.priority, one.image, one.snapshot != nullptr));
    for (const auto& [key, value] : one.labels) hasher.Add(Quote(key)).Add(Quote(value));
  }
  fingerprint_ = hasher.FinishHex();
}

void CatalogHolder::Set(std::vector<Catalog> catalogs) {
  // Declared before the lock, so that the old snapshots are freed after it is released.
  auto list = std::make_shared<const CatalogList>(std::move(catalogs));
  const absl::MutexLock lock(&mutex_);
  current_.swap(list);
}

std::shared_ptr<const CatalogList> CatalogHolder::Get() const {
  const absl::MutexLock lock(&mutex_);
  return current_;
}

}  // namespace chandler::select
