#include "services/resolver/controllers/draft.h"

#include "libs/common/base/digest.h"
#include "services/resolver/controllers/upgrade_gate.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

std::string SuggestedNamespace(const bundle::Bundle& content) {
  const TextMap annotations = json::TextMembers(content.csv(), "metadata.annotations");
  const std::string_view suggested = Lookup(annotations, "operatorframework.io/suggested-namespace");
  return suggested.empty() ? fmt::format("{}-system", content.package()) : std::string(suggested);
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

}  // namespace

std::string RenderInputs(const Subject& subject, const BundleIdentity& target) {
  const json::Array inputs = {target.Key(), subject.object.uid, subject.config, subject.is_plain};
  return Sha256Hex(json::Serialize(inputs)).substr(0, 32);
}

bool IsCurrent(const Subject& subject, const BundleIdentity& target, const TextMap& annotations) {
  const std::string_view inputs = Lookup(annotations, kRenderInputsAnnotation);
  if (!subject.rolls_back) return inputs == RenderInputs(subject, target);
  return subject.retained == nullptr ||
         inputs == Lookup(subject.retained->object.annotations, kRenderInputsAnnotation);
}

Obstacle BundleObstacle(Obstacle::Kind kind, const BundleIdentity& target, const absl::Status& cause) {
  if (target.package.empty()) return {kind, std::string(cause.message())};
  return {kind, fmt::format("error for resolved bundle {} with version {}: {}", Quote(target.name),
                            Quote(target.version), cause)};
}

std::variant<Draft, Obstacle> DraftBundle(rollout::Actor& actor, const Subject& subject,
                                          const BundleIdentity& target, const PulledBundle& pulled,
                                          bundle::CertificateProvider provider) {
  Draft draft = {.objects = pulled.plain_objects,
                 .annotations = target.Annotations(),
                 .content = pulled.content ? &*pulled.content : nullptr};
  draft.annotations[kRenderInputsAnnotation] = RenderInputs(subject, target);
  draft.annotations[kBundleDigestAnnotation] = pulled.digest;
  if (std::string properties = OlmProperties(draft.content, target); !properties.empty())
    draft.annotations[rollout::kPropertiesAnnotation] = std::move(properties);
  if (draft.content == nullptr) return draft;

  const bundle::Bundle& content = *draft.content;
  std::string ns = subject.install_namespace;
  if (ns.empty()) ns = draft.suggested_namespace = SuggestedNamespace(content);
  absl::StatusOr<std::vector<json::Value>> rendered = bundle::Render(content, ns, subject.config, provider);
  if (!rendered.ok()) {
    const bool is_users = absl::IsInvalidArgument(rendered.status());
    return BundleObstacle(is_users ? Obstacle::kInvalidConfiguration : Obstacle::kRetrying, target,
                          rendered.status());
  }
  draft.objects = *std::move(rendered);
  draft.doubts = Doubts(content, target);
  // An account that was written for OLM v1 has no rights to these, and few operators use them.
  std::vector<json::Value> condition =
      OperatorConditionObjects(content, target.package.empty() ? content.csv_name() : target.name, ns);
  if (const absl::Status rights = actor.CheckRights(condition);
      absl::IsPermissionDenied(rights) && !content.MentionsOperatorCondition()) {
    draft.doubts.push_back(fmt::format("the operator gets no OperatorCondition, because {}", rights));
  } else {
    AddOperatorCondition(std::move(condition), draft.objects);
  }
  return draft;
}

}  // namespace chandler::controllers
