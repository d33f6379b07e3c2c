#include "services/resolver/controllers/extension.h"

#include <ranges>

#include "libs/common/controller/pass.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

constexpr char kBundleNameAnnotation[] = "olm.operatorframework.io/bundle-name";
constexpr char kBundleReleaseAnnotation[] = "olm.operatorframework.io/bundle-release";
constexpr char kBundleImageAnnotation[] = "olm.operatorframework.io/bundle-reference";

}  // namespace

BundleIdentity BundleIdentity::Of(const catalog::Bundle& bundle) {
  return {std::string(bundle.package), std::string(bundle.name), std::string(bundle.version->text),
          std::optional<std::string>(bundle.version->release), std::string(bundle.image)};
}

std::optional<BundleIdentity> BundleIdentity::Of(const TextMap& annotations) {
  const auto text = [&](const char* key) { return std::string(Lookup(annotations, key)); };
  if (!annotations.contains(kBundleNameAnnotation)) return std::nullopt;
  return BundleIdentity{
      text(rollout::kPackageAnnotation), text(kBundleNameAnnotation), text(rollout::kVersionAnnotation),
      annotations.contains(kBundleReleaseAnnotation) ? std::optional(text(kBundleReleaseAnnotation))
                                                     : std::nullopt,
      text(kBundleImageAnnotation)};
}

TextMap BundleIdentity::Annotations() const {
  TextMap annotations = {{rollout::kPackageAnnotation, package},
                         {kBundleNameAnnotation, name},
                         {rollout::kVersionAnnotation, version},
                         {kBundleImageAnnotation, image}};
  if (release) annotations.emplace(kBundleReleaseAnnotation, *release);
  return annotations;
}

Extension::Extension(const kube::Object& stored)
    : object(stored),
      fields(controller::FieldsOf(stored)),
      stored_conditions(conditions::FromJson(json::Items(fields, "status.conditions"))) {}

rollout::Owner Extension::owner() const { return {kExtensionKind.kind, object.name, object.uid}; }

rollout::Account Extension::account() const {
  return {std::string(install_namespace()), std::string(json::Text(fields, "spec.serviceAccount.name"))};
}

select::Request Extension::Request(const std::optional<BundleIdentity>& installed) const {
  const json::Value& source = json::At(fields, "spec.source.catalog");
  select::Request request = {.package = std::string(package()),
                             .range = std::string(json::Text(source, "version")),
                             .channels = json::Texts(source, "channels"),
                             .selector = selector::Selector::FromJson(json::At(source, "selector"))};
  if (json::Text(source, "upgradeConstraintPolicy") == "SelfCertified")
    request.policy = select::Policy::kSelfCertified;
  if (installed)
    request.installed = select::Installed{installed->name, installed->version, installed->release};
  return request;
}

bool Extension::IsObserved() const {
  const conditions::Condition* progressing = conditions::Find(stored_conditions, rollout::kProgressing);
  return progressing != nullptr && progressing->observed_generation == object.generation;
}

const rollout::Revision* InstalledRevision(const std::vector<rollout::Revision>& revisions) {
  for (const rollout::Revision& revision : std::views::reverse(revisions)) {
    if (!revision.archived && revision.succeeded()) return &revision;
  }
  return nullptr;
}

std::optional<BundleIdentity> InstalledBundle(const Extension& extension,
                                              const std::vector<rollout::Revision>& revisions) {
  if (const rollout::Revision* revision = InstalledRevision(revisions)) {
    std::optional<BundleIdentity> bundle = BundleIdentity::Of(revision->object.annotations);
    // An earlier extension of this name may have left revisions of another package behind.
    return bundle && bundle->package == extension.package() ? bundle : std::nullopt;
  }
  const json::Value& named = json::At(extension.fields, "status.install.bundle");
  if (named.is_null()) return std::nullopt;
  BundleIdentity bundle = {std::string(extension.package()), std::string(json::Text(named, "name")),
                           std::string(json::Text(named, "version"))};
  if (json::At(named, "release").is_string()) bundle.release = json::Text(named, "release");
  return bundle;
}

}  // namespace chandler::controllers
