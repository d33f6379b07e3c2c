#include "services/resolver/controllers/images.h"

#include <spdlog/spdlog.h>

#include "services/resolver/bundle/manifests.h"
#include "services/resolver/controllers/pulls.h"

namespace chandler::controllers {
namespace {

// After this, a pull says what it is waiting for, and waits again.
constexpr absl::Duration kCredentialsPatience = absl::Seconds(30);

}  // namespace

void Images::SetCredentials(std::span<const image::CredentialDocument> documents) {
  puller_.SetCredentials(documents);
  credentials_set_.request_stop();
}

absl::Status Images::AwaitCredentials(const image::Reference& reference, image::Content content,
                                      const std::stop_token& stop) const {
  if (credentials_set_.stop_requested() || puller_.Cached(reference, content)) return absl::OkStatus();
  SleepUnlessEither(kCredentialsPatience, stop, credentials_set_.get_token());
  return credentials_set_.stop_requested()
             ? absl::OkStatus()
             : absl::UnavailableError("the pull Secrets have not been read yet");
}

absl::StatusOr<PulledCatalog> Images::PullCatalog(const image::Reference& reference,
                                                  const std::stop_token& stop) {
  constexpr std::string_view kPulling = "source catalog content";
  RETURN_IF_ERROR(Prefixed(kPulling, AwaitCredentials(reference, image::Content::kCatalog, stop)));
  const absl::StatusOr<image::Reference> pinned = puller_.Resolve(reference, stop);
  RETURN_IF_ERROR(Prefixed(kPulling, pinned.status()));
  std::shared_ptr<Slot> slot;
  {
    const absl::MutexLock lock(&mutex_);
    slot = slots_.try_emplace(pinned->digest, std::make_shared<Slot>()).first->second;
  }
  const absl::MutexLock loading(&slot->loading);
  PulledCatalog pulled = {pinned->ToString(), LoadedCatalog(pinned->digest)};
  if (pulled.snapshot) return pulled;

  const absl::StatusOr<image::Image> image = puller_.Pull(*pinned, image::Content::kCatalog, stop);
  // What is final for a digest is not for the tag that named it, since the tag can move.
  if (absl::IsInvalidArgument(image.status()) && reference.digest.empty()) {
    return absl::FailedPreconditionError(fmt::format("{}: {}", kPulling, image.status()));
  }
  RETURN_IF_ERROR(Prefixed(absl::IsInvalidArgument(image.status())
                               ? fmt::format("{}: terminal error", kPulling)
                               : std::string(kPulling),
                           image.status()));
  const auto snapshot =
      catalog::Snapshot::Load(image->folder, {.served_folder = served_folder_, .stop = stop});
  RETURN_IF_ERROR(StillCached(*image, image::Content::kCatalog));
  if (!snapshot.ok()) {
    const auto error =
        absl::IsInvalidArgument(snapshot.status()) ? absl::FailedPreconditionError : absl::UnavailableError;
    return error(fmt::format("error storing fbc: error walking FBC root: {}", snapshot.status()));
  }
  pulled.snapshot = *snapshot;
  spdlog::info("indexed {} packages of {}", pulled.snapshot->packages().size(), pulled.image);
  for (const catalog::Package& package : pulled.snapshot->packages()) {
    if (package.error)
      spdlog::warn("{}: package {} is broken: {}", pulled.image, package.name, package.error->ToText());
  }
  for (const catalog::Fault& warning : pulled.snapshot->warnings())
    spdlog::warn("{}: {}", pulled.image, warning.ToText());
  const absl::MutexLock lock(&mutex_);
  slot->snapshot = pulled.snapshot;
  return pulled;
}

std::shared_ptr<const catalog::Snapshot> Images::LoadedCatalog(const std::string& digest) {
  const absl::MutexLock lock(&mutex_);
  const auto slot = slots_.find(digest);
  return slot == slots_.end() ? nullptr : slot->second->snapshot.lock();
}

absl::StatusOr<PulledBundle> Images::PullBundle(const image::Reference& reference, bool is_plain,
                                                const std::stop_token& stop) {
  RETURN_IF_ERROR(AwaitCredentials(reference, image::Content::kBundle, stop));
  ASSIGN_OR_RETURN(const image::Image image, puller_.Pull(reference, image::Content::kBundle, stop));
  const absl::StatusOr<TextMap> files = bundle::ReadBundleFiles(image.folder);
  RETURN_IF_ERROR(StillCached(image, image::Content::kBundle));
  RETURN_IF_ERROR(files);
  PulledBundle pulled = {.digest = image.reference.digest};
  if (is_plain) {
    ASSIGN_OR_RETURN(pulled.plain_objects, bundle::PlainObjects(*files));
  } else {
    ASSIGN_OR_RETURN(pulled.content, bundle::Bundle::FromFiles(*files));
  }
  return pulled;
}

void Images::KeepCatalogs(StringSet digests) {
  {
    const absl::MutexLock lock(&mutex_);
    absl::erase_if(slots_, [](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->snapshot.expired();
    });
    for (const auto& [digest, slot] : slots_) digests.insert(digest);
  }
  puller_.KeepOnly(digests, image::Content::kCatalog);
}

bool Images::IsFinal(const image::Reference& reference, const absl::Status& error) {
  return absl::IsInvalidArgument(error) || (absl::IsFailedPrecondition(error) && !reference.digest.empty());
}

// A folder that lost files while it was read would pass for a smaller catalog or bundle.
absl::Status Images::StillCached(const image::Image& image, image::Content content) const {
  if (puller_.Cached(image.reference, content)) return absl::OkStatus();
  return absl::UnavailableError(
      fmt::format("{} left the disk cache while it was being read", image.reference.ToString()));
}

}  // namespace chandler::controllers
