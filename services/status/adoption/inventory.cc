#include "services/status/adoption/inventory.h"

#include <algorithm>

#include "libs/common/base/clock.h"
#include "libs/common/controller/pass.h"
#include "libs/olm_v0/csv.h"

namespace chandler::adoption {
namespace {

// Leaves out whatever the Operator's schema would refuse, since that would block the whole status.
void AddCondition(std::string_view type, std::string_view status, const json::Value& source,
                  json::Array& conditions) {
  if (type.empty() || status.empty() || conditions.size() == kMaxConditionsPerRef) return;
  json::Object condition;
  const auto add = [&](const char* field, std::string_view text) {
    if (!text.empty()) condition[field] = CutAtCharacter(text, kMaxConditionTextBytes);
  };
  add("type", type);
  add("status", status);
  for (const char* field : {"reason", "message"}) add(field, json::Text(source, field));
  for (const char* field : {"lastUpdateTime", "lastTransitionTime"}) {
    if (const std::string_view time = json::Text(source, field); ParseTimestamp(time)) add(field, time);
  }
  conditions.emplace_back(std::move(condition));
}

json::Value RefTo(const Component& component) {
  const kube::Gvk& gvk = component.kind->query.gvk;
  const kube::Object& object = *component.object;
  json::Object ref = {{"apiVersion", gvk.ApiVersion()}, {"kind", gvk.kind}, {"name", object.name}};
  if (!object.ns.empty()) ref["namespace"] = object.ns;
  const json::Value fields = controller::FieldsOf(object);
  json::Array conditions;
  if (gvk == olm_v0::kCsvKind) {
    AddCondition(json::Text(fields, "status.phase"), "True", json::At(fields, "status"), conditions);
  } else {
    for (const json::Value& source : json::Items(fields, "status.conditions"))
      AddCondition(json::Text(source, "type"), json::Text(source, "status"), source, conditions);
  }
  if (!conditions.empty()) ref["conditions"] = std::move(conditions);
  return ref;
}

}  // namespace

json::Value InventoryStatus(std::string_view name, std::vector<Component> components) {
  // Each kind has one apiVersion, so that needs no place in the order.
  std::ranges::sort(components, {}, [](const Component& component) {
    return std::tie(component.kind->name(), component.object->ns, component.object->name);
  });
  json::Array refs;
  size_t bytes = 0;
  for (const Component& component : components) {
    json::Value ref = RefTo(component);
    bytes += json::Serialize(ref).size() + 1;
    if (bytes > kMaxRefsBytes) break;
    refs.push_back(std::move(ref));
  }
  json::Array expressions;
  expressions.emplace_back(json::Object{{"key", LabelKey(name)}, {"operator", "Exists"}});
  json::Value status;
  json::Edit(status, "components.labelSelector")["matchExpressions"] = std::move(expressions);
  if (!refs.empty()) json::Edit(status, "components")["refs"] = std::move(refs);
  return status;
}

}  // namespace chandler::adoption
