#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "libs/common/base/digest.h"
#include "libs/common/json/json.h"

namespace chandler::image {

// The registry hides manifests whose type is not asked for.
inline constexpr std::string_view kManifestTypes =
    "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json";

struct Descriptor {
  std::string digest;  // Passes IsDigest.
  int64_t size = 0;
  std::string platform;  // "linux/amd64", or empty.
  TextMap annotations;
};

// An image's manifest, or an index of them.
struct Manifest {
  std::string digest;
  bool is_index = false;
  Descriptor config;              // Of an image only.
  std::vector<Descriptor> parts;  // The layers of an image, or the manifests of an index.
};

// Leaves `digest` empty.
absl::StatusOr<Manifest> ParseManifest(std::string_view bytes, std::string_view content_type);

// The entry of `index` for this machine, or else the first that names no platform.
absl::StatusOr<Descriptor> ChoosePlatform(const Manifest& index);

// Checks bytes that arrive in pieces against a digest that passes IsDigest.
class DigestCheck {
 public:
  explicit DigestCheck(std::string_view digest);

  DigestCheck& Add(std::string_view bytes);
  absl::Status Finish();

 private:
  const std::string digest_;
  Hasher hasher_;
};

}  // namespace chandler::image
