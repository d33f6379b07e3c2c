#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "libs/common/base/status.h"

namespace chandler {

// Errors name the path. A missing file is NotFound; one over `max_bytes` is ResourceExhausted.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes = size_t{64} << 20);

// Creates or replaces the file, and the folders above it.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view content);

// A new private folder that is removed, with its content, on destruction.
class TempDir {
 public:
  static absl::StatusOr<TempDir> Create(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());

  TempDir(TempDir&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TempDir& operator=(TempDir&& other) noexcept {
    path_.swap(other.path_);
    return *this;
  }
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit TempDir(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace chandler
