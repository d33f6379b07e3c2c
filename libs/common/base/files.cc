#include "libs/common/base/files.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace chandler {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

absl::Status ErrnoAbout(const std::filesystem::path& path) {
  return absl::ErrnoToStatus(errno, path.string());
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return ErrnoAbout(path);
  std::string content;
  char buffer[16384];
  while (const size_t count = std::fread(buffer, 1, sizeof buffer, file.get())) {
    if (content.size() + count > max_bytes) {
      return absl::ResourceExhaustedError(fmt::format("{}: larger than {} bytes", path.string(), max_bytes));
    }
    content.append(buffer, count);
  }
  if (std::ferror(file.get()) != 0) return ErrnoAbout(path);
  return content;
}

absl::Status WriteFile(const std::filesystem::path& path, std::string_view content) {
  std::error_code reported_by_fopen;
  std::filesystem::create_directories(path.parent_path(), reported_by_fopen);
  const File file(std::fopen(path.c_str(), "wbe"), std::fclose);
  if (!file || std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
      std::fflush(file.get()) != 0) {
    return ErrnoAbout(path);
  }
  return absl::OkStatus();
}

absl::StatusOr<TempDir> TempDir::Create(const std::filesystem::path& parent) {
  std::error_code reported_by_mkdtemp;
  std::filesystem::create_directories(parent, reported_by_mkdtemp);
  std::string pattern = parent / "chandler-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) return ErrnoAbout(parent);
  return TempDir(pattern);
}

TempDir::~TempDir() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace chandler
