#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

#include "libs/common/base/status.h"

namespace chandler::image {

// Unavailable. It names no path, since those in the staging area differ on every try.
absl::Status CacheError(std::error_code error);

// A new read-only file, written in pieces. Never makes folders, so a deleted cache is noticed.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Also reports a failure to create the file.
  absl::Status Append(std::string_view bytes);

 private:
  const int descriptor_;
  absl::Status failure_;
};

}  // namespace chandler::image
