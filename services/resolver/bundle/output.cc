#include "services/resolver/bundle/output.h"

#include "services/resolver/bundle/manifests.h"

namespace chandler::bundle {

json::Value NewObject(std::string_view api_version, std::string_view kind, std::string_view name,
                      std::string_view in_namespace) {
  json::Object metadata = {{"name", name}};
  if (!in_namespace.empty()) metadata["namespace"] = in_namespace;
  return json::Object{{"apiVersion", api_version}, {"kind", kind}, {"metadata", std::move(metadata)}};
}

void Output::Add(json::Value object, bool overriding) {
  const KnownKind* known = FindKnownKind(object);
  const bool ignores_namespace = known != nullptr && !known->namespaced;
  const auto [position, is_new] =
      positions_.try_emplace(fmt::format("{}/{}/{}", json::Text(object, "kind"),
                                         ignores_namespace ? "" : json::Text(object, "metadata.namespace"),
                                         json::Text(object, "metadata.name")),
                             objects_.size());
  if (!is_new && !overriding) return;
  if (!is_new) objects_[std::exchange(position->second, objects_.size())] = nullptr;
  objects_.push_back(std::move(object));
}

std::vector<json::Value> Output::Finish() && {
  std::erase_if(objects_, [](const json::Value& object) { return object.is_null(); });
  return std::move(objects_);
}

}  // namespace chandler::bundle
