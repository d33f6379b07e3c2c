#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "services/resolver/image/manifest.h"
#include "services/resolver/image/session.h"

// Reads content from a repository. A result is OK only if its size and digest were right.
namespace chandler::image {

// For manifests, configs and signatures.
inline constexpr size_t kMaxDocumentBytes = size_t{4} << 20;

absl::StatusOr<Manifest> FetchManifest(Session& session, std::string_view tag_or_digest);

// `manifest` itself, or for an index the image that it lists for this machine.
absl::StatusOr<Manifest> FetchImageManifest(Session& session, Manifest manifest);

// A blob of at most kMaxDocumentBytes.
absl::StatusOr<std::string> FetchDocument(Session& session, const Descriptor& blob);

// Hands the blob to `take` in pieces, which are not to be trusted before the call returns OK.
absl::Status FetchBlob(Session& session, const Descriptor& blob,
                       const std::function<absl::Status(std::string_view)>& take);

}  // namespace chandler::image
