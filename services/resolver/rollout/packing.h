#pragma once

#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "services/resolver/rollout/owner.h"

namespace chandler::rollout {

// Objects, ready to be stored for a ClusterObjectDeployment.
struct Packed {
  json::Value deployment_template;   // For spec.template. It refers to `secrets`, so create them first.
  std::vector<json::Value> secrets;  // Immutable, and named after their content.
};

struct PackingOptions {
  Owner owner;
  std::string secret_namespace;
  TextMap object_annotations;  // Added to every object.
  TextMap revision_annotations;
};

// Sorts plain objects into phases, with the default probes. Equal inputs give equal results.
absl::StatusOr<Packed> Pack(std::vector<json::Value> objects, const PackingOptions& options);

// The bytes that stand for `value` in keys and digests.
std::string StoredForm(const json::Value& value);

}  // namespace chandler::rollout
