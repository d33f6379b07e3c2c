#include "services/resolver/controllers/pull_secrets.h"

#include <absl/strings/escaping.h>
#include <spdlog/spdlog.h>

#include "libs/common/metrics/metrics.h"
#include "services/resolver/controllers/pulls.h"
#include "services/resolver/image/credentials.h"

namespace chandler::controllers {
namespace {

constexpr char kAllSecrets[] = "all";

// Whether `name` can stand in an API path and a field selector as it is.
bool IsPlainName(std::string_view name) {
  return kube::IsPathSegment(name) && name.find_first_of(",=\\") == std::string_view::npos;
}

kube::Query OnlyThis(const kube::Ref& ref) {
  return {.gvk = ref.gvk, .ns = ref.ns, .field_selector = "metadata.name=" + ref.name};
}

// The error never quotes the Secret.
absl::StatusOr<std::string> DockerConfigOf(const kube::Object& secret) {
  const TextMap data = json::TextMembers(controller::FieldsOf(secret, "data"));
  for (const std::string_view key : {".dockerconfigjson", ".dockercfg"}) {
    std::string document;
    if (!data.contains(key) || !absl::Base64Unescape(ToAbsl(Lookup(data, key)), &document)) continue;
    RETURN_IF_ERROR(Prefixed(key, image::Keyring().Add(document)));
    return document;
  }
  return absl::InvalidArgumentError("it has neither .dockerconfigjson nor .dockercfg");
}

}  // namespace

absl::StatusOr<std::optional<kube::Ref>> PullSecrets::ParseSecretName(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const std::vector<std::string_view> parts = Split(text, '/');
  if (parts.size() != 2 || !std::ranges::all_of(parts, IsPlainName))
    return absl::InvalidArgumentError(fmt::format("{} is not NAMESPACE/NAME", Quote(text)));
  return kube::Ref{kube::kSecretKind, std::string(parts[0]), std::string(parts[1])};
}

PullSecrets::Followed::Followed(const mirror::Channel& watcher, const kube::Ref& ref,
                                const std::function<void()>& wake)
    : metadata(watcher, OnlyThis(ref)),
      subscriptions{metadata.OnChange([wake](const mirror::Delta&) { wake(); }), metadata.OnState(wake)} {}

PullSecrets::PullSecrets(Sources sources, mirror::Channel watcher, Images& images, kube::Client& client,
                         controller::Events& events)
    : sources_(std::move(sources)),
      watcher_(std::move(watcher)),
      images_(images),
      events_(events),
      account_(watcher_, OnlyThis({{"", "v1", "ServiceAccount"}, sources_.ns, sources_.service_account}),
               {.fields = {"imagePullSecrets"}}),
      controller_({.name = "pull-secrets"}, client, std::bind_front(&PullSecrets::Reconcile, this)) {
  controller_.Watch(account_, [](const mirror::Delta&) { return std::vector<std::string>{kAllSecrets}; });
  controller_.Enqueue(kAllSecrets);
}

// The Secrets' mirrors wake the controller, so they must end before it does.
PullSecrets::~PullSecrets() {
  const absl::MutexLock lock(&mutex_);
  stopped_ = true;
  secrets_.clear();
}

std::vector<kube::Ref> PullSecrets::Wanted() const {
  std::vector<kube::Ref> wanted;
  if (sources_.global) wanted.push_back(*sources_.global);
  const kube::ObjectPtr account = account_.Find(sources_.service_account, sources_.ns);
  const json::Value fields = account ? controller::FieldsOf(*account) : json::Value();
  for (const json::Value& entry : json::Items(fields, "imagePullSecrets")) {
    const std::string name(json::Text(entry, "name"));
    if (IsPlainName(name)) wanted.push_back({kube::kSecretKind, sources_.ns, name});
  }
  return wanted;
}

absl::StatusOr<controller::Outcome> PullSecrets::Reconcile(const std::string& /*key*/,
                                                           controller::Pass& pass) {
  const absl::MutexLock lock(&mutex_);
  if (stopped_) return controller::Outcome::Done();
  const std::vector<kube::Ref> wanted = Wanted();
  std::erase_if(secrets_,
                [&](const auto& entry) { return std::ranges::find(wanted, entry.first) == wanted.end(); });

  std::vector<image::CredentialDocument> documents;
  absl::Status failure;
  bool is_complete = true;
  for (const kube::Ref& ref : wanted) {
    Followed& secret =
        secrets_.try_emplace(ref, watcher_, ref, [this] { controller_.Enqueue(kAllSecrets); }).first->second;
    failure.Update(Prefixed(ref.ToText(), Refresh(ref, secret, pass.client())));
    is_complete = is_complete && secret.version;
    if (secret.document) documents.push_back({ref.ToText(), *secret.document});
  }
  metrics::Gauges("chandler_pull_secrets_skipped", "Pull Secrets that exist but cannot be used.")
      .Add({})
      .Set(static_cast<double>(
          std::ranges::count_if(secrets_, [](const auto& entry) { return entry.second.is_skipped; })));
  if (given_ ? documents != *given_ : is_complete) {
    images_.SetCredentials(documents);
    given_ = std::move(documents);
    HurryFailingPulls();
  }
  RETURN_IF_ERROR(failure);
  return controller::Outcome::Done();
}

// After a failure, what was read before stays in use.
absl::Status PullSecrets::Refresh(const kube::Ref& ref, Followed& secret, kube::Client& client) {
  if (secret.metadata.state() == mirror::State::kUnsynced) {
    const std::string problem = secret.metadata.problem();
    return problem.empty() ? absl::OkStatus() : absl::UnavailableError(problem);
  }
  const kube::ObjectPtr seen = secret.metadata.Find(ref.name, ref.ns);
  const std::string version = seen ? seen->resource_version : "";
  if (secret.version == version) return absl::OkStatus();
  secret.is_skipped = false;
  if (seen) {
    const absl::StatusOr<kube::Object> live = client.Read(kube::Get(ref), {.fields = {"data"}});
    if (!absl::IsPermissionDenied(live.status())) RETURN_IF_ERROR(live);
    absl::StatusOr<std::string> document = live.ok() ? DockerConfigOf(*live) : live.status();
    secret.is_skipped = !document.ok();
    if (document.ok()) {
      secret.document = *std::move(document);
    } else {
      events_.Record({ref, seen->uid, "PullSecretSkipped",
                      fmt::format("not used for pulling images: {}", document.status()),
                      /*is_warning=*/true});
    }
  } else {
    spdlog::warn("pull Secret {}/{} does not exist", ref.ns, ref.name);
  }
  if (!seen || secret.is_skipped) secret.document.reset();
  secret.version = version;
  return absl::OkStatus();
}

}  // namespace chandler::controllers
