#include "services/resolver/image/fetch.h"

namespace chandler::image {
namespace {

constexpr int kMaxIndexNesting = 4;
// A large layer on a slow link may take long, but a dead transfer must end.
constexpr absl::Duration kBlobTimeout = absl::Hours(1);
constexpr absl::Duration kBlobStallTimeout = absl::Minutes(1);

}  // namespace

absl::StatusOr<Manifest> FetchManifest(Session& session, std::string_view tag_or_digest) {
  ASSIGN_OR_RETURN(const http::Response response,
                   session.Get(fmt::format("manifests/{}", tag_or_digest),
                               {.headers = {{"Accept", std::string(kManifestTypes)}},
                                .max_body_bytes = kMaxDocumentBytes}));
  const bool by_digest = IsDigest(tag_or_digest);
  if (by_digest) RETURN_IF_ERROR(DigestCheck(tag_or_digest).Add(response.body).Finish());
  ASSIGN_OR_RETURN(Manifest manifest, ParseManifest(response.body, Lookup(response.headers, "content-type")));
  if (const std::string_view claimed = Lookup(response.headers, "docker-content-digest"); IsDigest(claimed)) {
    RETURN_IF_ERROR(DigestCheck(claimed).Add(response.body).Finish());
  }
  manifest.digest = by_digest ? std::string(tag_or_digest) : "sha256:" + Sha256Hex(response.body);
  return manifest;
}

absl::StatusOr<Manifest> FetchImageManifest(Session& session, Manifest manifest) {
  for (int nesting = 1; manifest.is_index; ++nesting) {
    if (nesting > kMaxIndexNesting) {
      return absl::FailedPreconditionError(
          fmt::format("indexes are nested more than {} deep", kMaxIndexNesting));
    }
    ASSIGN_OR_RETURN(const Descriptor entry, ChoosePlatform(manifest));
    ASSIGN_OR_RETURN(manifest, FetchManifest(session, entry.digest));
  }
  return manifest;
}

absl::StatusOr<std::string> FetchDocument(Session& session, const Descriptor& blob) {
  if (std::cmp_greater(blob.size, kMaxDocumentBytes)) {
    return absl::FailedPreconditionError(
        fmt::format("{} is larger than {} bytes", blob.digest, kMaxDocumentBytes));
  }
  std::string content;
  RETURN_IF_ERROR(FetchBlob(session, blob, [&](std::string_view bytes) {
    content += bytes;
    return absl::OkStatus();
  }));
  return content;
}

absl::Status FetchBlob(Session& session, const Descriptor& blob,
                       const std::function<absl::Status(std::string_view)>& take) {
  const absl::Status wrong_size = absl::UnavailableError(
      fmt::format("{} does not have its stated size of {} bytes", blob.digest, blob.size));
  DigestCheck check(blob.digest);
  int64_t received = 0;
  const auto on_data = [&](std::string_view bytes) {
    received += std::ssize(bytes);
    check.Add(bytes);
    return received > blob.size ? absl::Status(wrong_size) : take(bytes);
  };
  RETURN_IF_ERROR(session.Get("blobs/" + blob.digest, {.timeout = kBlobTimeout,
                                                       .stall_timeout = kBlobStallTimeout,
                                                       .max_body_bytes = kMaxDocumentBytes,
                                                       .on_data = on_data}));
  return received == blob.size ? check.Finish() : wrong_size;
}

}  // namespace chandler::image
