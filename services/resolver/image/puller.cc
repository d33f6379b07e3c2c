#include "services/resolver/image/puller.h"

#include <absl/time/clock.h>

#include "services/resolver/image/cache.h"
#include "services/resolver/image/download.h"
#include "services/resolver/image/fetch.h"
#include "services/resolver/image/sigstore.h"

namespace chandler::image {
namespace {

absl::Status NamingImage(const Reference& reference, const absl::Status& status) {
  return {status.code(), fmt::format("{} (image {})", status, reference.ToString())};
}

}  // namespace

struct Puller::State {
  explicit State(Options given)
      : options(std::move(given)), cache(options.cache_dir), certificates(options.certificates_dir) {}

  absl::StatusOr<Login> FindLogin(const Reference& reference) {
    if (const absl::MutexLock lock(&mutex); keyring) return keyring->Find(reference);
    return FindLoginInFiles(options.auth_files, reference);
  }

  // Fetches the top-level manifest from `source`, and goes on with `use`.
  template <typename Use>
  std::invoke_result_t<Use, Session&, const Manifest&> TrySource(const Source& source,
                                                                 const std::stop_token& stop,
                                                                 const Use& use) {
    if (source.blocked) {
      return absl::UnavailableError(fmt::format("error creating image source: {} is blocked in {}",
                                                source.reference.Name(), options.registries_conf.native()));
    }
    absl::StatusOr<Login> login = FindLogin(source.reference);
    RETURN_IF_ERROR(Prefixed("error creating image source", login.status()));
    ASSIGN_OR_RETURN(auto transports, certificates.Current(absl::Now()));
    Session session(client, options, source, *std::move(login), std::move(transports), stop);
    const Reference& wanted = source.reference;
    const absl::StatusOr<Manifest> top =
        FetchManifest(session, wanted.digest.empty() ? wanted.tag : wanted.digest);
    RETURN_IF_ERROR(Prefixed("error getting manifest", top.status()));
    return use(session, *top);
  }

  template <typename Use>
  std::invoke_result_t<Use, Session&, const Manifest&> TrySources(const Reference& reference,
                                                                  const std::stop_token& stop,
                                                                  const Use& use) {
    const absl::StatusOr<Registries> registries = Registries::Load(options.registries_conf);
    const absl::StatusOr<std::vector<Source>> sources =
        registries.ok() ? registries->SourcesOf(reference) : registries.status();
    if (!sources.ok())
      return NamingImage(reference, Prefixed("error creating image source", sources.status()));
    std::string from_mirrors;
    for (auto source = sources->begin();; ++source) {
      auto result = TrySource(*source, stop, use);
      if (result.ok()) return result;
      // Another source cannot help with a fault of the image itself.
      if (!absl::IsUnavailable(result.status())) return NamingImage(reference, result.status());
      if (source + 1 == sources->end()) {
        return NamingImage(reference,
                           absl::UnavailableError(fmt::format("{}{}", result.status(), from_mirrors)));
      }
      from_mirrors += fmt::format("; mirror {}: {}", source->reference.Name(), result.status());
    }
  }

  absl::StatusOr<Image> Download(Session& session, const Reference& reference, const Manifest& top,
                                 const std::vector<SignatureRule>& rules, Content content,
                                 const std::stop_token& stop, const Progress& progress) {
    const absl::StatusOr<Manifest> image = FetchImageManifest(session, top);
    RETURN_IF_ERROR(Prefixed("error getting manifest", image.status()));
    std::vector<std::string> digests = {top.digest};
    if (top.is_index) digests.push_back(image->digest);
    RETURN_IF_ERROR(Prefixed("error copying image", VerifySignatures(session, rules, digests)));
    absl::StatusOr<std::string> folder = "/";
    if (content == Content::kCatalog) folder = FetchCatalogFolder(session, *image);
    // A tag may yet move to an image that has the label.
    if (absl::IsInvalidArgument(folder.status()) && reference.digest.empty()) {
      return absl::FailedPreconditionError(folder.status().message());
    }
    RETURN_IF_ERROR(folder);
    const auto fill = [&](const std::filesystem::path& scratch,
                          const std::filesystem::path& files) -> absl::StatusOr<Inventory> {
      Unpacker unpacker(*folder, scratch, options.limits, stop);
      RETURN_IF_ERROR(DownloadLayers(session, *image, options.limits, scratch, progress, unpacker));
      absl::StatusOr<Inventory> inventory = unpacker.Finish(files);
      RETURN_IF_ERROR(Prefixed("error applying image", inventory.status()));
      return inventory;
    };
    return cache.Add(reference.Pinned(top.digest), content, fill);
  }

  const Options options;
  Cache cache;
  Certificates certificates;
  http::Client client;
  absl::Mutex mutex;
  std::optional<Keyring> keyring ABSL_GUARDED_BY(mutex);  // Unset while the auth files apply.
};

absl::StatusOr<std::unique_ptr<Puller>> Puller::Create(Options options) {
  if (options.cache_dir.empty()) return absl::InvalidArgumentError("no folder is given for the image cache");
  auto state = std::make_unique<State>(std::move(options));
  if (!state->options.certificates_dir.empty()) RETURN_IF_ERROR(state->certificates.Current(absl::Now()));
  return std::unique_ptr<Puller>(new Puller(std::move(state)));
}

Puller::Puller(std::unique_ptr<State> state) : state_(std::move(state)) {}

Puller::~Puller() = default;

absl::StatusOr<Reference> Puller::Resolve(const Reference& reference, const std::stop_token& stop) {
  if (!reference.digest.empty()) return reference.Pinned(reference.digest);
  return state_->TrySources(reference, stop, [&](Session&, const Manifest& top) -> absl::StatusOr<Reference> {
    return reference.Pinned(top.digest);
  });
}

absl::StatusOr<Image> Puller::Pull(const Reference& reference, Content content, const std::stop_token& stop,
                                   const Progress& progress) {
  if (std::optional<Image> image = Cached(reference, content)) return *std::move(image);
  const auto rules = LoadSignatureRules(state_->options.signature_policy, reference);
  if (!rules.ok()) return NamingImage(reference, Prefixed("error copying image", rules.status()));
  return state_->TrySources(
      reference, stop, [&](Session& session, const Manifest& top) -> absl::StatusOr<Image> {
        if (std::optional<Image> image = Cached(reference.Pinned(top.digest), content))
          return *std::move(image);
        return state_->Download(session, reference, top, *rules, content, stop, progress);
      });
}

std::optional<Image> Puller::Cached(const Reference& reference, Content content) const {
  return state_->cache.Find(reference, content);
}

void Puller::KeepOnly(const StringSet& digests, Content content) { state_->cache.KeepOnly(digests, content); }

std::vector<absl::Status> Puller::SetCredentials(std::span<const CredentialDocument> documents) {
  std::vector<absl::Status> skipped;
  std::optional<Keyring> keyring;
  if (!documents.empty()) keyring.emplace();
  for (const CredentialDocument& document : documents) {
    const absl::Status added = keyring->Add(document.content);
    if (!added.ok()) skipped.push_back(Prefixed(document.name, added));
  }
  const absl::MutexLock lock(&state_->mutex);
  state_->keyring = std::move(keyring);
  return skipped;
}

}  // namespace chandler::image
