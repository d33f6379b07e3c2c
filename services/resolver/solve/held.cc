#include "services/resolver/solve/held.h"

#include <absl/hash/hash.h>

#include "libs/common/json/json.h"

namespace chandler::solve {

std::string RecordProperties(const catalog::Bundle& bundle) {
  json::Value record;
  json::Array& list = record.emplace_array();
  const auto add = [&](std::string_view type, json::Value value) {
    json::Object& item = list.emplace_back(json::Object(2)).get_object();
    item.emplace("type", type);
    item.emplace("value", std::move(value));
  };
  add("olm.package", json::Object{{"packageName", bundle.package},
                                  {"version", bundle.version ? bundle.version->text : std::string_view("")}});
  for (const catalog::Api* api : bundle.provides) {
    add("olm.gvk",
        json::Object{{"group", api->gvk.group}, {"kind", api->gvk.kind}, {"version", api->gvk.version}});
  }
  for (const catalog::Property& property : bundle.properties) {
    if (IsRequirement(property) || property.type == "olm.label")
      add(property.type, json::Parse(property.value).value_or(nullptr));
  }
  for (const catalog::Property& property : bundle.properties) {
    if (property.type != "olm.maxOpenShiftVersion") continue;
    // As a string, since the number 4.10 would come back as 4.1.
    add(property.type, property.value.starts_with('"') ? json::Parse(property.value).value_or(nullptr)
                                                       : json::Value(property.value));
  }
  return json::Serialize(record);
}

std::shared_ptr<const Held> Held::Parse(std::string_view package, std::string_view bundle_name,
                                        std::string_view version, std::string_view recorded_properties) {
  const auto held = std::make_shared<Held>();
  const json::Value list = json::Parse(recorded_properties).value_or(nullptr);
  for (const json::Value& item : json::Items(list)) {
    const std::string_view type = json::Text(item, "type");
    const json::Value& value = json::At(item, "value");
    if (type == "olm.gvk" && !json::Text(value, "kind").empty()) {
      const catalog::Gvk gvk{held->Keep(json::Text(value, "group")), held->Keep(json::Text(value, "version")),
                             held->Keep(json::Text(value, "kind"))};
      held->provides_.push_back(&held->apis_.emplace_back(catalog::Api{gvk}));
      held->api_hashes_.push_back(absl::Hash<catalog::Gvk>()(gvk));
    } else if (type == "olm.label" || catalog::IsRequirement({type})) {
      held->properties_.push_back({held->Keep(type), held->Keep(json::Serialize(value))});
    }
  }
  held->bundle_ = {.name = held->Keep(bundle_name),
                   .package = held->Keep(package),
                   .provides = held->provides_,
                   .properties = held->properties_};
  if (const auto parsed = version::ParseWithRelease(held->Keep(version)); parsed.ok())
    held->bundle_.version = *parsed;
  held->requirements_ = RequirementsOf(held->bundle_);
  std::erase_if(held->requirements_,
                [](const Requirement& one) { return one.kind == Requirement::Kind::kUnusable; });
  return held;
}

}  // namespace chandler::solve
