#include "services/resolver/rollout/field_set.h"

#include <algorithm>

namespace chandler::rollout {
namespace {

bool DeclaresNothing(const json::Value& value) {
  if (const json::Array* items = value.if_array()) return items->empty();
  if (!value.is_object()) return value.is_null();
  return std::ranges::all_of(value.get_object(),
                             [](const auto& member) { return DeclaresNothing(member.value()); });
}

// An item may leave out a part of its key that has a default, as a port does its protocol.
bool HasKey(const json::Value& item, const json::Value& key) {
  return std::ranges::all_of(json::Members(key), [&](const auto& part) {
    const json::Value* own = json::Members(item).if_contains(part.key());
    return own == nullptr || *own == part.value();
  });
}

bool Covers(const json::Value& set, const json::Value& value);

bool CoversItem(const json::Value& set, const json::Value& item) {
  return std::ranges::any_of(json::Members(set), [&](const auto& entry) {
    const std::string_view step = entry.key();
    if (!step.starts_with("k:") && !step.starts_with("v:")) return false;
    const json::Value key = json::Parse(step.substr(2)).value_or(nullptr);
    return step.starts_with("v:") ? key == item : HasKey(item, key) && Covers(entry.value(), item);
  });
}

bool CoversMember(const json::Value& set, std::string_view name, const json::Value& value) {
  const json::Value* child = json::Members(set).if_contains(fmt::format("f:{}", name));
  return child == nullptr ? DeclaresNothing(value) : Covers(*child, value);
}

bool Covers(const json::Value& set, const json::Value& value) {
  if (json::Members(set).empty()) return true;  // A scalar, or a list or map that is owned whole.
  return std::ranges::all_of(json::Items(value),
                             [&](const json::Value& item) { return CoversItem(set, item); }) &&
         std::ranges::all_of(json::Members(value), [&](const auto& member) {
           return CoversMember(set, member.key(), member.value());
         });
}

json::Array ExtractItems(const json::Array& live, const json::Value& set, const json::Array& declared) {
  std::vector<std::pair<json::Value, const json::Value*>> keyed;
  for (const auto& entry : json::Members(set)) {
    if (entry.key().starts_with("k:"))
      keyed.emplace_back(json::Parse(entry.key().substr(2)).value_or(nullptr), &entry.value());
  }
  if (keyed.empty()) return live;
  json::Array items;
  for (const json::Value& item : live) {
    const auto held =
        std::ranges::find_if(keyed, [&](const auto& entry) { return HasKey(item, entry.first); });
    if (held == keyed.end()) continue;
    const auto* twin =
        std::ranges::find_if(declared, [&](const json::Value& other) { return HasKey(other, held->first); });
    items.push_back(ExtractFields(item, *held->second, twin == declared.end() ? json::Value() : *twin));
  }
  return items;
}

}  // namespace

void AddFields(const json::Value& added, json::Value& field_set) {
  json::Object& members = json::Edit(field_set);
  for (const auto& member : json::Members(added)) AddFields(member.value(), members[member.key()]);
}

json::Value ExtractFields(const json::Value& live, const json::Value& field_set,
                          const json::Value& declared) {
  if (live.is_array()) return ExtractItems(live.get_array(), field_set, json::Items(declared));
  if (!live.is_object()) return live;
  const json::Value nothing;
  json::Object result;
  for (const auto& member : live.get_object()) {
    const json::Value* held = json::Members(field_set).if_contains(fmt::format("f:{}", member.key()));
    const json::Value* wanted = json::Members(declared).if_contains(member.key());
    if (held == nullptr) {
      if (wanted != nullptr) result[member.key()] = *wanted;
    } else if (json::Members(*held).empty()) {
      result[member.key()] = member.value();
    } else {
      result[member.key()] = ExtractFields(member.value(), *held, wanted == nullptr ? nothing : *wanted);
    }
  }
  return result;
}

bool CoversDeclaredFields(const json::Value& field_set, const json::Value& object) {
  return std::ranges::all_of(json::Members(object), [&](const auto& member) {
    // Nobody owns the fields that identify an object.
    if (member.key() == "apiVersion" || member.key() == "kind") return true;
    if (member.key() != "metadata") return CoversMember(field_set, member.key(), member.value());
    json::Value metadata = member.value();
    json::Edit(metadata).erase("name");
    json::Edit(metadata).erase("namespace");
    return CoversMember(field_set, "metadata", metadata);
  });
}

}  // namespace chandler::rollout
