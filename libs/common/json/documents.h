#pragma once

#include <string_view>
#include <vector>

#include "libs/common/json/json.h"

// Reads files as people save them: JSON or YAML, by Kubernetes' rules.
namespace chandler::json {

// Every document that is not empty, in order. Errors give the line.
absl::StatusOr<std::vector<Value>> ParseDocuments(std::string_view bytes);

// For a file that holds one document. None gives null; several are an error.
absl::StatusOr<Value> ParseDocument(std::string_view bytes);

}  // namespace chandler::json
