#include "services/resolver/controllers/preparation.h"

#include "libs/common/base/digest.h"
#include "services/resolver/controllers/preflight.h"
#include "services/resolver/controllers/upgrade_gate.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

std::string InstallNamespace(const Subject& subject, const bundle::Bundle& content) {
  if (!subject.install_namespace.empty()) return subject.install_namespace;
  const TextMap annotations = json::TextMembers(content.csv(), "metadata.annotations");
  const std::string_view suggested = Lookup(annotations, "operatorframework.io/suggested-namespace");
  return suggested.empty() ? fmt::format("{}-system", content.package()) : std::string(suggested);
}

// It is no part of a revision, since other operators may come to share it.
absl::Status EnsureNamespace(kube::Client& client, const std::string& name) {
  const json::Object body = {
      {"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", json::Object{{"name", name}}}};
  const absl::Status created =
      client.Send(kube::Create({{"", "v1", "Namespace"}}, json::Serialize(body))).status();
  return absl::IsAlreadyExists(created) ? absl::OkStatus() : created;
}

std::vector<std::string> Doubts(const bundle::Bundle& content, const BundleIdentity& target) {
  if (target.package.empty()) return {};
  std::vector<std::string> doubts;
  if (content.package() != target.package ||
      !content.version().starts_with(Split(target.version, '+').front())) {
    doubts.push_back(fmt::format("the catalog promised {} {}, but the image holds {} {}", target.package,
                                 target.version, Quote(content.package()), Quote(content.version())));
  }
  const std::vector<std::string> apis = content.RequiredApis();
  if (!apis.empty() && target.properties.find("olm.gvk.required") == std::string::npos) {
    doubts.push_back(
        fmt::format("{} expects APIs that its catalog does not declare, so they were not checked: {}",
                    target.name, fmt::join(apis, ", ")));
  }
  return doubts;
}

// The bundle's own properties, and the catalog's limit on the cluster's version if the bundle has none.
std::string OlmProperties(const bundle::Bundle* content, const BundleIdentity& target) {
  constexpr std::string_view kLimit = "olm.maxOpenShiftVersion";
  std::string own(content == nullptr ? "" : content->properties());
  if (own.find(kLimit) != std::string::npos) return own;
  const json::Value recorded = json::Parse(target.properties).value_or(nullptr);
  for (const json::Value& property : json::Items(recorded)) {
    if (json::Text(property, "type") != kLimit) continue;
    json::Array all = json::Items(json::Parse(own).value_or(nullptr));
    all.push_back(property);
    return json::Serialize(all, {.sort_keys = false});
  }
  return own;
}

rollout::PackingOptions PackingOptionsFor(const Preparation& p, const bundle::Bundle* content) {
  rollout::PackingOptions options = {.owner = p.subject.owner(),
                                     .secret_namespace = p.system_namespace,
                                     .object_annotations = {{rollout::kPackageAnnotation, p.target.package},
                                                            {rollout::kVersionAnnotation, p.target.version}},
                                     .revision_annotations = p.target.Annotations()};
  options.revision_annotations[kRenderInputsAnnotation] = RenderInputs(p.subject, p.target);
  options.revision_annotations[kBundleDigestAnnotation] = p.pulled.digest;
  if (std::string properties = OlmProperties(content, p.target); !properties.empty()) {
    options.revision_annotations["olm.properties"] = std::move(properties);
  }
  return options;
}

Obstacle Retried(Obstacle obstacle) {
  obstacle.needs_retry = true;
  return obstacle;
}

}  // namespace

std::string RenderInputs(const Subject& subject, const BundleIdentity& target) {
  const json::Array inputs = {target.Key(), subject.object.uid, subject.config, subject.is_plain};
  return Sha256Hex(json::Serialize(inputs)).substr(0, 32);
}

Obstacle BundleObstacle(Obstacle::Kind kind, const BundleIdentity& target, const absl::Status& cause) {
  if (target.package.empty()) return {kind, std::string(cause.message())};
  return {kind, fmt::format("error for resolved bundle {} with version {}: {}", Quote(target.name),
                            Quote(target.version), cause)};
}

std::variant<Prepared, Obstacle> Prepare(kube::Client& client, const Preparation& p) {
  rollout::Actor actor(client, p.subject.account);
  if (const absl::Status& account = actor.AccountExists(); !account.ok()) {
    return Retried(
        {Obstacle::kNoAccount,
         fmt::format("operation cannot proceed due to the following validation error(s): {}", account)});
  }
  Prepared prepared;
  std::vector<json::Value> objects = p.pulled.plain_objects;
  std::string ns;
  const bundle::Bundle* content = p.pulled.content ? &*p.pulled.content : nullptr;
  if (content != nullptr) {
    ns = InstallNamespace(p.subject, *content);
    absl::StatusOr<std::vector<json::Value>> rendered =
        bundle::Render(*content, ns, p.subject.config, p.provider);
    if (!rendered.ok()) {
      const bool is_users = absl::IsInvalidArgument(rendered.status());
      return BundleObstacle(is_users ? Obstacle::kInvalidConfiguration : Obstacle::kRetrying, p.target,
                            rendered.status());
    }
    objects = *std::move(rendered);
    prepared.doubts = Doubts(*content, p.target);
    // An account that was written for OLM v1 has no rights to these, and few operators use them.
    std::vector<json::Value> condition = OperatorConditionObjects(
        *content, p.target.package.empty() ? content->csv_name() : p.target.name, ns);
    if (const absl::Status rights = actor.CheckRights(condition);
        absl::IsPermissionDenied(rights) && !content->MentionsOperatorCondition()) {
      prepared.doubts.push_back(fmt::format("the operator gets no OperatorCondition, because {}", rights));
    } else {
      AddOperatorCondition(std::move(condition), objects);
    }
  }

  absl::Status refusal = Preflight(client, p.subject, content, objects, p.provider);
  if (refusal.ok() && ns != p.subject.install_namespace) refusal = EnsureNamespace(client, ns);
  if (!refusal.ok()) return Retried(BundleObstacle(Obstacle::kRetrying, p.target, refusal));
  if (p.replaced != nullptr) {
    const absl::StatusOr<std::optional<std::string>> hold = UpgradeHold(actor, *p.replaced);
    if (!hold.ok()) return Retried(BundleObstacle(Obstacle::kRetrying, p.target, hold.status()));
    if (*hold)
      return Obstacle{Obstacle::kRetrying,
                      fmt::format("the upgrade to {} waits: {}", Quote(p.target.name), **hold)};
  }
  absl::StatusOr<rollout::Packed> packed = rollout::Pack(std::move(objects), PackingOptionsFor(p, content));
  if (!packed.ok()) return BundleObstacle(Obstacle::kRetrying, p.target, packed.status());
  prepared.packed = *std::move(packed);
  return prepared;
}

}  // namespace chandler::controllers
