#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"

namespace chandler::bundle {

inline constexpr std::string_view kFieldRemovalCheck = "existingFieldRemoval";

struct SchemaFinding {
  std::string path;
  std::string_view check;  // May point into either schema.
  std::string text;        // Empty for a removal.

  auto operator<=>(const SchemaFinding&) const = default;
};

// The ways in which objects that fit the schema `before` could be rejected, pruned or changed by `after`,
// by path and then check. Both have been read through their shape; either may be null. The findings' text
// is taken from `bytes_left`, and it is an error to run out.
absl::StatusOr<std::vector<SchemaFinding>> DiffSchemas(const json::Value& before, const json::Value& after,
                                                       int64_t& bytes_left);

}  // namespace chandler::bundle
