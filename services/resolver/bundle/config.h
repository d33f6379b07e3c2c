#pragma once

#include <string>
#include <string_view>

#include "libs/common/json/json.h"

namespace chandler::bundle {

struct Config {
  std::string watch_namespace;  // Empty for all.
  json::Value deployment;       // The deploymentConfig, or null.
};

// Checks spec.config.inline against the install modes of `csv`. Fails with InvalidArgument.
absl::StatusOr<Config> ReadConfig(const json::Value& given, const json::Value& csv,
                                  std::string_view install_namespace);

}  // namespace chandler::bundle
