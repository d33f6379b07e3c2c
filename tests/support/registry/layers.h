#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Builds image layers. These throw on failure.
namespace chandler::test {

struct TarEntry {
  enum class Type { kFile, kFolder, kSymlink, kHardLink, kPipe };

  std::string path;
  std::string content;  // Of a link, its target.
  Type type = Type::kFile;
};

enum class Compression { kNone, kGzip, kZstd, kBzip2, kXz };

// Paths are written as given, sound or not. Equal inputs give equal bytes.
std::string Tar(const std::vector<TarEntry>& entries, Compression compression = Compression::kGzip);

// The files under `folder`, in name order, as entries under `prefix`.
std::vector<TarEntry> FolderEntries(const std::filesystem::path& folder,
                                    const std::filesystem::path& prefix = {});

}  // namespace chandler::test
