#pragma once

#include <string>
#include <string_view>

#include "libs/common/base/status.h"

namespace chandler::image {

// Names an image. With both a tag and a digest, the digest counts.
struct Reference {
  std::string registry;    // "quay.io", "127.0.0.1:5000"
  std::string repository;  // "team/operator"
  std::string tag;         // May be empty.
  std::string digest;      // "sha256:HEX" or "sha512:HEX". May be empty.

  // "REGISTRY/REPOSITORY"
  std::string Name() const;
  std::string ToString() const;

  // The same repository at `new_digest`, without the tag.
  Reference Pinned(std::string_view new_digest) const;

  bool operator==(const Reference&) const = default;
};

// Reads "REGISTRY/REPOSITORY[:TAG][@DIGEST]", which needs a tag or a digest. Short names are never
// expanded. Fails with InvalidArgument.
absl::StatusOr<Reference> ParseReference(std::string_view text);

// Whether `text` is a digest of an algorithm that Chandler can verify.
bool IsDigest(std::string_view text);

}  // namespace chandler::image
