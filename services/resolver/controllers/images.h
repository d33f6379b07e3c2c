#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include <absl/synchronization/mutex.h>

#include "services/resolver/bundle/bundle.h"
#include "services/resolver/catalog/snapshot.h"
#include "services/resolver/image/puller.h"

namespace chandler::controllers {

struct PulledCatalog {
  std::string image;  // By digest.
  std::shared_ptr<const catalog::Snapshot> snapshot;
};

struct PulledBundle {
  std::string digest;
  std::optional<bundle::Bundle> content;  // Nullopt for plain manifests.
  std::vector<json::Value> plain_objects;
};

// Turns images into catalogs and bundles. Calls block. Thread-safe.
class Images {
 public:
  // The catalogs' served copies take their space from the disk of `served_folder`.
  Images(image::Puller& puller, std::filesystem::path served_folder)
      : puller_(puller), served_folder_(std::move(served_folder)) {}

  // Until the first call, a pull that needs a registry waits. The documents must be well-formed.
  void SetCredentials(std::span<const image::CredentialDocument> documents);

  // A digest is indexed once, for as long as somebody holds its snapshot.
  absl::StatusOr<PulledCatalog> PullCatalog(const image::Reference& reference, const std::stop_token& stop)
      ABSL_LOCKS_EXCLUDED(mutex_);
  // Null unless somebody holds the snapshot. Never blocks.
  std::shared_ptr<const catalog::Snapshot> LoadedCatalog(const std::string& digest)
      ABSL_LOCKS_EXCLUDED(mutex_);

  absl::StatusOr<PulledBundle> PullBundle(const image::Reference& reference, bool is_plain,
                                          const std::stop_token& stop);

  // These clear the disk cache of all but `digests` and the catalogs that are in use.
  void KeepCatalogs(StringSet digests) ABSL_LOCKS_EXCLUDED(mutex_);
  void KeepBundles(const StringSet& digests) { puller_.KeepOnly(digests, image::Content::kBundle); }

  // Whether pulling `reference` again cannot cure `error`.
  static bool IsFinal(const image::Reference& reference, const absl::Status& error);

 private:
  struct Slot {
    absl::Mutex loading;
    std::weak_ptr<const catalog::Snapshot> snapshot;  // Guarded by the Images' mutex.
  };

  absl::Status AwaitCredentials(const image::Reference& reference, image::Content content,
                                const std::stop_token& stop) const;
  absl::Status StillCached(const image::Image& image, image::Content content) const;

  image::Puller& puller_;
  const std::filesystem::path served_folder_;
  std::stop_source credentials_set_;
  absl::Mutex mutex_;
  StringMap<std::shared_ptr<Slot>> slots_ ABSL_GUARDED_BY(mutex_);  // By digest.
};

}  // namespace chandler::controllers
