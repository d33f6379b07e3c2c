#pragma once

#include <span>
#include <string_view>

#include "cli/cli.h"
#include "libs/common/json/json.h"

namespace chandler::cli {

// Says who has `package` and what needs it, given a cluster's ClusterObjectSets and ClusterExtensions.
// `format` is "text", "json" or "yaml". NotFound if no revision has the package.
absl::Status PrintWhy(std::string_view package, std::span<const json::Value> sets,
                      std::span<const json::Value> extensions, std::string_view format, const Stream& out);

}  // namespace chandler::cli
