#pragma once

#include <string>
#include <vector>

#include "libs/common/json/json.h"

namespace chandler::rollout {

// As FieldChange in resolver.proto.
struct FieldChange {
  std::string path;
  std::string before;
  std::string after;

  bool operator==(const FieldChange&) const = default;
};

// How two states of one Kubernetes object differ, in the order of their paths. It leaves out the status, and
// what the API server and Chandler note on every object. A null `before` gives the whole of `after`.
std::vector<FieldChange> DiffObjects(json::Value before, json::Value after);

}  // namespace chandler::rollout
