#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "services/resolver/image/reference.h"

namespace chandler::image {

enum class Content {
  kCatalog,  // Only the folder that the image's label names.
  kBundle,   // The whole image.
};

// An image in the cache. Its files are read-only, and no link among them leads out of `folder`.
struct Image {
  Reference reference;  // Pinned, and in the repository that was asked for even if a mirror answered.
  std::filesystem::path folder;
};

// Told how many compressed bytes have arrived. Runs on the thread that serves all transfers, so it must
// not block.
using Progress = std::function<void(int64_t received, int64_t total)>;

// The content of a .dockerconfigjson or .dockercfg.
struct CredentialDocument {
  std::string name;  // For errors, such as "Secret olm/pull".
  std::string content;

  bool operator==(const CredentialDocument&) const = default;
};

}  // namespace chandler::image
