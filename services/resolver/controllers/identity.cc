#include "services/resolver/controllers/identity.h"

#include <ranges>

#include "libs/common/controller/pass.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/solve/plan.h"

namespace chandler::controllers {

BundleIdentity BundleIdentity::Of(const catalog::Bundle& bundle) {
  return {std::string(bundle.package),       std::string(bundle.name),
          std::string(bundle.version->text), std::optional<std::string>(bundle.version->release),
          std::string(bundle.image),         solve::RecordProperties(bundle)};
}

std::optional<BundleIdentity> BundleIdentity::Of(const TextMap& annotations) {
  const auto text = [&](const char* key) { return std::string(Lookup(annotations, key)); };
  if (!annotations.contains(rollout::kBundleNameAnnotation)) return std::nullopt;
  return BundleIdentity{text(rollout::kPackageAnnotation),
                        text(rollout::kBundleNameAnnotation),
                        text(rollout::kVersionAnnotation),
                        annotations.contains(rollout::kBundleReleaseAnnotation)
                            ? std::optional(text(rollout::kBundleReleaseAnnotation))
                            : std::nullopt,
                        text(rollout::kBundleImageAnnotation),
                        text(rollout::kCatalogPropertiesAnnotation)};
}

TextMap BundleIdentity::Annotations() const {
  TextMap annotations = {{rollout::kPackageAnnotation, package},
                         {rollout::kBundleNameAnnotation, name},
                         {rollout::kVersionAnnotation, version},
                         {rollout::kBundleImageAnnotation, image}};
  if (release) annotations.emplace(rollout::kBundleReleaseAnnotation, *release);
  if (!properties.empty()) annotations.emplace(rollout::kCatalogPropertiesAnnotation, properties);
  return annotations;
}

std::string BundleIdentity::Key() const {
  return json::Serialize(json::ToArray({package, name, version, release.value_or("-"), image}));
}

const rollout::Revision* InstalledRevision(const std::vector<rollout::Revision>& revisions) {
  for (const rollout::Revision& revision : std::views::reverse(revisions)) {
    if (!revision.archived && revision.succeeded()) return &revision;
  }
  return nullptr;
}

std::optional<BundleIdentity> HeldBundle(const kube::Object* deployment) {
  if (deployment == nullptr) return std::nullopt;
  return BundleIdentity::Of(
      json::TextMembers(controller::FieldsOf(*deployment, "spec.template.metadata.annotations")));
}

}  // namespace chandler::controllers
