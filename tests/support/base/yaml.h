#pragma once

#include <string_view>

#include "libs/common/json/documents.h"

namespace chandler::test {

// One document of YAML or JSON. Throws if it does not parse.
inline json::Value Yaml(std::string_view text) { return json::ParseDocument(text).value(); }

// Applies a merge patch: objects are merged at any depth, and a null removes a field.
inline void Overlay(const json::Value& patch, json::Value& target) {
  if (!patch.is_object()) {
    target = patch;
    return;
  }
  json::Object& members = json::Edit(target);
  for (const auto& member : patch.get_object()) {
    Overlay(member.value(), members[member.key()]);
    if (member.value().is_null()) members.erase(member.key());
  }
}

}  // namespace chandler::test
