#pragma once

#include <string>
#include <string_view>

#include "libs/common/json/json.h"

// Reads the metadata of an object that is held as a JSON tree. Whatever is missing reads as empty.
namespace chandler::kube {

inline std::string NameOf(const json::Value& object) {
  return std::string(json::Text(object, "metadata.name"));
}

inline std::string NamespaceOf(const json::Value& object) {
  return std::string(json::Text(object, "metadata.namespace"));
}

// The key of a label or annotation may hold dots, so it cannot be part of a path.
inline std::string_view TextUnder(const json::Object& map, std::string_view key) {
  const json::Value* value = map.if_contains(key);
  return value == nullptr ? "" : json::Text(*value);
}

inline std::string_view LabelOf(const json::Value& object, std::string_view key) {
  return TextUnder(json::Members(object, "metadata.labels"), key);
}

inline std::string_view AnnotationOf(const json::Value& object, std::string_view key) {
  return TextUnder(json::Members(object, "metadata.annotations"), key);
}

// Whether it waits for its finalizers.
inline bool IsBeingDeleted(const json::Value& object) {
  return !json::At(object, "metadata.deletionTimestamp").is_null();
}

}  // namespace chandler::kube
