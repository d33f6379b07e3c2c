#include "services/resolver/rollout/inventory.h"

#include "services/resolver/rollout/names.h"

namespace chandler::rollout {

std::string WriteInventory(const Inventory& inventory) {
  json::Array phases;
  for (const std::vector<kube::Ref>& refs : inventory) {
    json::Array phase;
    for (const kube::Ref& ref : refs)
      phase.push_back(json::ToArray({ref.gvk.ApiVersion(), ref.gvk.kind, ref.ns, ref.name}));
    phases.push_back(std::move(phase));
  }
  return json::Serialize(phases);
}

absl::StatusOr<Inventory> ReadInventory(std::string_view text) {
  absl::Status malformed =
      absl::InvalidArgumentError(fmt::format("annotation {} is malformed", kInventoryAnnotation));
  const absl::StatusOr<json::Value> phases = json::Parse(text);
  if (!phases.ok() || !phases->is_array()) return malformed;
  Inventory inventory;
  for (const json::Value& phase : phases->get_array()) {
    inventory.emplace_back();
    for (const json::Value& entry : json::Items(phase)) {
      const std::vector<std::string> parts = json::Texts(entry);
      if (parts.size() != 4) return malformed;
      inventory.back().push_back({kube::Gvk::Of(parts[0], parts[1]), parts[2], parts[3]});
    }
  }
  return inventory;
}

kube::Ref RefOf(const json::Value& object) {
  return {kube::Gvk::Of(json::Text(object, "apiVersion"), json::Text(object, "kind")),
          std::string(json::Text(object, "metadata.namespace")),
          std::string(json::Text(object, "metadata.name"))};
}

std::string IdentityOf(const kube::Ref& ref) {
  return fmt::format("{}/{}/{}/{}", ref.gvk.group, ref.gvk.kind, ref.ns, ref.name);
}

}  // namespace chandler::rollout
