#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "libs/common/base/status.h"

namespace chandler::image {

// The value of an environment variable, or "".
std::string Variable(const char* name);

// A file's text without its byte-order mark, or nullopt if there is no such file.
absl::StatusOr<std::optional<std::string>> ReadSettings(const std::filesystem::path& path);

// The files directly in `folder`, in name order; none if there is no such folder.
absl::StatusOr<std::vector<std::filesystem::path>> ListSettings(const std::filesystem::path& folder);

}  // namespace chandler::image
