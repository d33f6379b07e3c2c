#include "services/resolver/rollout/owner.h"

#include "services/resolver/rollout/names.h"

namespace chandler::rollout {

Owner Owner::Of(const kube::Object& object, const kube::Gvk& kind) {
  const auto label = [&](const char* key, const std::string& fallback) {
    const std::string_view value = Lookup(object.labels, key);
    return value.empty() ? fallback : std::string(value);
  };
  return {label(kOwnerKindLabel, kind.kind),
          label(kOwnerNameLabel, object.name.size() <= kube::kMaxLabelValue ? object.name : object.uid),
          label(kOwnerUidLabel, object.uid)};
}

std::string Owner::Key() const { return fmt::format("{}/{}", kind, name); }

TextMap Owner::Labels() const {
  return {{kOwnerKindLabel, kind}, {kOwnerNameLabel, name}, {kOwnerUidLabel, uid}};
}

std::string LabelledOwnerKey(const kube::Object& object) {
  const Owner owner = {std::string(Lookup(object.labels, kOwnerKindLabel)),
                       std::string(Lookup(object.labels, kOwnerNameLabel))};
  return owner.kind.empty() || owner.name.empty() ? "" : owner.Key();
}

Account Account::Of(const TextMap& revision_annotations) {
  return {std::string(Lookup(revision_annotations, kAccountNamespaceAnnotation)),
          std::string(Lookup(revision_annotations, kAccountNameAnnotation))};
}

json::Object Account::AnnotationPatch() const {
  if (name.empty()) return {{kAccountNameAnnotation, nullptr}, {kAccountNamespaceAnnotation, nullptr}};
  return {{kAccountNameAnnotation, name}, {kAccountNamespaceAnnotation, ns}};
}

std::string Account::User() const {
  return name.empty() ? "" : fmt::format("system:serviceaccount:{}:{}", ns, name);
}

}  // namespace chandler::rollout
