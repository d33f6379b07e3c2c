#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/common/base/listeners.h"
#include "libs/common/controller/controller.h"
#include "services/resolver/catalog/served_copy.h"
#include "services/resolver/controllers/images.h"
#include "services/resolver/controllers/pulls.h"
#include "services/resolver/select/catalogs.h"

namespace chandler::controllers {

// A catalog's problem while the first attempt to load it is under way.
inline constexpr std::string_view kStillLoading = "it is still loading";

// Runs on every replica. Loads the digest that each ClusterCatalog's status names, and keeps the list that
// decisions are made from. A catalog's last good content serves until newer content has loaded.
class CatalogPublisher {
 public:
  // The packages whose content changed; nullopt if any decision may have.
  using Change = std::optional<std::vector<std::string>>;

  CatalogPublisher(mirror::Mirror& catalogs, Images& images, kube::Client& client);
  ~CatalogPublisher() { pulls_.Stop(); }

  controller::Controller& runtime() { return controller_; }
  const select::CatalogHolder& holder() const { return holder_; }

  [[nodiscard]] Subscription OnChange(std::function<void(const Change&)> listener) {
    return listeners_.Add(std::move(listener));
  }

  // For the HTTP API. NotFound if the catalog's status names no content. If this replica is still loading
  // that, it waits a moment and then gives Unavailable. Thread-safe.
  absl::StatusOr<catalog::Edition> FindEdition(std::string_view name) const ABSL_LOCKS_EXCLUDED(mutex_);

  // Call before writing `status` to `object`. FindEdition then gives `snapshot`, without waiting for the
  // mirror to show the write. Thread-safe.
  void Anticipate(const kube::Object& object, const json::Value& status,
                  std::shared_ptr<const catalog::Snapshot> snapshot) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Anticipated {
    std::string replaced_version;  // Of the object. A later one shows the write, or has made it fail.
    catalog::Edition edition;
  };

  void PublishEditions(const std::vector<kube::ObjectPtr>& objects, const select::CatalogList& list)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& key, controller::Pass& pass);
  select::Catalog Load(const kube::Object& object, const json::Value& fields, const select::Catalog* previous,
                       StringSet& digests);

  const mirror::Mirror& catalogs_;
  Images& images_;
  select::CatalogHolder holder_;
  Listeners<const Change&> listeners_;
  mutable absl::Mutex mutex_;
  // Unset until the catalogs are known. An edition has no snapshot while its first one is loading.
  std::optional<StringMap<catalog::Edition>> editions_ ABSL_GUARDED_BY(mutex_);
  StringMap<Anticipated> anticipated_ ABSL_GUARDED_BY(mutex_);
  Pulls<PulledCatalog> pulls_;
  controller::Controller controller_;
  Subscription metrics_;
};

// Null if `list` is, or has no such catalog.
const select::Catalog* FindCatalog(const select::CatalogList* list, std::string_view name);

}  // namespace chandler::controllers
