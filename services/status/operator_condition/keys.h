#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/mirror/store.h"

// A CSV, its OperatorCondition, Role and RoleBinding share one key: "NAMESPACE/NAME".
namespace chandler::csv_conditions {

// Empty if `name` is.
inline std::string Key(std::string_view ns, std::string_view name) {
  return name.empty() ? "" : fmt::format("{}/{}", ns, name);
}

inline std::vector<std::string> ByKey(const mirror::Delta& delta) {
  return {Key(delta.Latest().ns, delta.Latest().name)};
}

inline kube::ObjectPtr FindKey(const mirror::Store& store, std::string_view key) {
  const size_t slash = key.find('/');
  return store.Find(key.substr(slash + 1), key.substr(0, slash));
}

// The resolver looks after such an OperatorCondition, and all that goes with it.
inline bool BelongsToExtension(const kube::Object& condition) {
  return condition.labels.contains("chandler.dev/owner-uid");
}

}  // namespace chandler::csv_conditions
