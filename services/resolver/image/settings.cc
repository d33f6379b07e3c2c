#include "services/resolver/image/settings.h"

#include <algorithm>
#include <cstdlib>

#include "libs/common/base/files.h"
#include "libs/common/base/text.h"

namespace chandler::image {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

absl::StatusOr<std::optional<std::string>> ReadSettings(const std::filesystem::path& path) {
  constexpr size_t kMaxSettingsBytes = size_t{4} << 20;

  const absl::StatusOr<std::string> text = ReadFile(path, kMaxSettingsBytes);
  // A broken link is a fault, and must not pass for a decision to have no settings.
  std::error_code ignored;
  if (absl::IsNotFound(text.status()) && !std::filesystem::is_symlink(path, ignored)) return std::nullopt;
  if (!text.ok()) return absl::UnavailableError(text.status().message());
  return std::string(WithoutByteOrderMark(*text));
}

absl::StatusOr<std::vector<std::filesystem::path>> ListSettings(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code reported_when_read;
    if (!entry->is_directory(reported_when_read)) files.push_back(entry->path());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return absl::UnavailableError(fmt::format("{}: {}", folder.string(), error.message()));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace chandler::image
