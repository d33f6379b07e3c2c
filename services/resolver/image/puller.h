#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>
#include <vector>

#include "libs/common/base/text.h"
#include "services/resolver/image/image.h"
#include "services/resolver/image/options.h"

namespace chandler::image {

// Pulls images from OCI registries into a disk cache that is keyed by digest. Thread-safe; calls block,
// and a slow one delays no other.
//
// An error names the image, never holds a credential, and reads the same on every retry. Its code is:
//   InvalidArgument     Terminal: the reference is malformed, or its digest names a catalog without a label.
//   FailedPrecondition  The image cannot be unpacked. Retrying helps only if a tag has moved.
//   Cancelled           `stop` was requested.
//   Unavailable         Anything else. Retry with back-off.
class Puller {
 public:
  // Fails if `certificates_dir` is set and holds no usable certificate.
  static absl::StatusOr<std::unique_ptr<Puller>> Create(Options options);
  ~Puller();  // No call may be in progress.

  // Pins `reference` to the digest of its top-level manifest. With a digest it needs no network.
  absl::StatusOr<Reference> Resolve(const Reference& reference, const std::stop_token& stop = {});

  // Resolves a tag, with one manifest request, and downloads that digest unless it is cached. A cached
  // digest needs no network.
  absl::StatusOr<Image> Pull(const Reference& reference, Content content, const std::stop_token& stop = {},
                             const Progress& progress = {});

  // The image, if `reference` has a digest and all its files are in the cache. Since the cache may be
  // deleted at any moment, ask again after reading the folder to be sure that nothing was missed.
  std::optional<Image> Cached(const Reference& reference, Content content) const;

  // Removes other entries even while they are being read.
  void KeepOnly(const StringSet& digests, Content content);

  // Replaces the credentials. For one registry key the later document wins. With no documents, the auth
  // files apply. A malformed document is skipped, and has an error in the result.
  std::vector<absl::Status> SetCredentials(std::span<const CredentialDocument> documents);

 private:
  struct State;

  explicit Puller(std::unique_ptr<State> state);

  const std::unique_ptr<State> state_;
};

}  // namespace chandler::image
