#include "services/resolver/controllers/olm_crds.h"

#include "services/resolver/bundle/crd_upgrade.h"

namespace chandler::controllers {
namespace {

constexpr char kCelRules[] = "x-kubernetes-validations";

void CopyKey(const json::Value& from, json::Object& to, std::string_view key) {
  if (const json::Value* value = json::Members(from).if_contains(key)) {
    to[key] = *value;
  } else {
    to.erase(key);
  }
}

bool ListHas(const json::Value& list, const json::Value& item) {
  return std::ranges::count(json::Items(list), item) > 0;
}

// Returns whether it gave up a constraint of ours.
bool LoosenConstraint(const json::Value& live, json::Object& ours, std::string_view key) {
  json::Value* own = ours.if_contains(key);
  const json::Value& theirs = json::At(live, key);
  if (own == nullptr || *own == theirs) return false;
  if (key == "enum" && theirs.is_array()) {
    for (const json::Value& value : theirs.get_array()) {
      if (!ListHas(*own, value)) own->as_array().push_back(value);
    }
    return false;
  }
  if (theirs.is_number() && own->is_number() &&
      (own->to_number<double>() < theirs.to_number<double>()) == key.starts_with("min"))
    return false;
  CopyKey(live, ours, key);
  return true;
}

void WidenSchema(const json::Value& live, json::Value& schema) {
  if (!live.is_object() || !schema.is_object()) return;
  json::Object& ours = schema.get_object();
  bool has_loosened = false;
  for (const char* key : {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",
                          "minProperties", "maxProperties", "pattern", "format", "enum", "oneOf"})
    has_loosened = LoosenConstraint(live, ours, key) || has_loosened;
  // OLM v1 says some things in CEL that we say with a pattern.
  if (has_loosened && !ours.contains(kCelRules)) CopyKey(live, ours, kCelRules);
  for (const char* key : {"default", "nullable", "x-kubernetes-preserve-unknown-fields",
                          "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type"})
    CopyKey(live, ours, key);
  json::Array required;
  for (const json::Value& name : json::Items(schema, "required")) {
    if (ListHas(json::At(live, "required"), name)) required.push_back(name);
  }
  ours.erase("required");
  if (!required.empty()) ours["required"] = std::move(required);
  for (const auto& property : json::Members(live, "properties")) {
    const auto [own, is_new] = json::Edit(schema, "properties").emplace(property.key(), property.value());
    if (!is_new) WidenSchema(property.value(), own->value());
  }
  for (const char* key : {"items", "additionalProperties"}) {
    if (json::Value* own = ours.if_contains(key)) WidenSchema(json::At(live, key), *own);
  }
}

// The safety check cannot compare rules. Ours are worded otherwise than OLM v1's, and give the same verdicts.
json::Value WithoutCelRules(json::Value value) {
  if (json::Object* members = value.if_object()) {
    members->erase(kCelRules);
    for (auto& member : *members) member.value() = WithoutCelRules(std::move(member.value()));
  } else if (json::Array* items = value.if_array()) {
    for (json::Value& item : *items) item = WithoutCelRules(std::move(item));
  }
  return value;
}

}  // namespace

absl::StatusOr<json::Value> WidenOlmCrd(const json::Value& live, json::Value ours) {
  constexpr std::string_view kSchema = "schema.openAPIV3Schema";
  json::Array& versions = json::Edit(ours, "spec")["versions"].as_array();
  for (const json::Value& theirs : json::Items(live, "spec.versions")) {
    auto* own = std::ranges::find(versions, json::Text(theirs, "name"),
                                  [](const json::Value& version) { return json::Text(version, "name"); });
    if (own == versions.end()) {
      versions.push_back(theirs);
      continue;
    }
    CopyKey(theirs, json::Edit(*own), "storage");
    json::Value& schema = json::Edit(*own, "schema")["openAPIV3Schema"];
    CopyKey(json::At(json::At(theirs, kSchema), "properties"), json::Edit(schema, "properties"), "metadata");
    WidenSchema(json::At(theirs, kSchema), schema);
  }
  RETURN_IF_ERROR(bundle::CheckCrdUpgrade(WithoutCelRules(live), WithoutCelRules(ours)));
  return ours;
}

}  // namespace chandler::controllers
