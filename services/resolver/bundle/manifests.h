#pragma once

#include <string_view>
#include <vector>

#include "libs/common/json/json.h"

namespace chandler::bundle {

inline constexpr std::string_view kCsvKind = "ClusterServiceVersion";
inline constexpr std::string_view kCrdKind = "CustomResourceDefinition";

// A kind that a bundle may hold.
struct KnownKind {
  std::string_view kind;
  std::string_view group;
  bool namespaced = false;
};

// Null for any other kind, and for a familiar name in a foreign group.
const KnownKind* FindKnownKind(const json::Value& object);
bool HasKnownKindName(const json::Value& object);

// The objects of one file, with lists flattened, and CSVs and CRDs read through their shapes.
absl::StatusOr<std::vector<json::Value>> ParseManifests(std::string_view bytes);

// The objects of a plain+v0 bundle, from contents by path. FailedPrecondition if it is malformed or empty.
absl::StatusOr<std::vector<json::Value>> PlainObjects(const TextMap& files);

// Reads an apiextensions.k8s.io/v1 CRD through its shape, which leaves out its status.
absl::Status ConformCrd(json::Value& crd);

}  // namespace chandler::bundle
