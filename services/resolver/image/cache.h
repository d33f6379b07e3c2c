#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include <absl/synchronization/mutex.h>

#include "libs/common/base/text.h"
#include "services/resolver/image/image.h"
#include "services/resolver/image/unpacker.h"

namespace chandler::image {

// Unpacked images on disk. Thread-safe.
//
//   catalogs/sha256-HEX/files/      bundles/sha256-HEX/files/      staging/
//   catalogs/sha256-HEX/inventory   bundles/sha256-HEX/inventory
//
// An entry appears by one rename, and counts only while it matches its inventory, which
// shows the damage that a crash or a cleaner leaves.
class Cache {
 public:
  // Creates the folder `files`, using the folder `scratch`.
  using Filler = std::function<absl::StatusOr<Inventory>(const std::filesystem::path& scratch,
                                                         const std::filesystem::path& files)>;

  explicit Cache(std::filesystem::path root);

  std::optional<Image> Find(const Reference& reference, Content content) const;
  absl::StatusOr<Image> Add(const Reference& reference, Content content, const Filler& fill)
      ABSL_LOCKS_EXCLUDED(publishing_);
  void KeepOnly(const StringSet& digests, Content content);

 private:
  std::filesystem::path Shelf(Content content) const;
  void Remove(const std::filesystem::path& entry) ABSL_LOCKS_EXCLUDED(publishing_);
  void RemoveAbandonedWork() const;

  const std::filesystem::path root_;
  const std::filesystem::path staging_;
  absl::Mutex publishing_;  // Held to add or remove an entry.
};

}  // namespace chandler::image
