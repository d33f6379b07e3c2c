#include "tests/support/registry/layers.h"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <archive.h>
#include <archive_entry.h>

#include "libs/common/base/files.h"

namespace chandler::test {

std::string Tar(const std::vector<TarEntry>& entries, Compression compression) {
  // In the order of the two enums.
  constexpr int kFilters[] = {ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_ZSTD,
                              ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ};
  constexpr unsigned kFileTypes[] = {AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFREG, AE_IFIFO};
  std::string bytes;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  const auto check = [&](la_ssize_t result) {
    if (result < ARCHIVE_WARN) throw std::runtime_error(archive_error_string(writer.get()));
  };
  check(archive_write_set_format_pax_restricted(writer.get()));
  check(archive_write_add_filter(writer.get(), kFilters[static_cast<int>(compression)]));
  if (compression == Compression::kGzip)
    check(archive_write_set_options(writer.get(), "!timestamp,compression-level=1"));
  archive_write_set_bytes_per_block(writer.get(), 0);
  const auto append = [](archive*, void* out, const void* data, size_t size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  check(archive_write_open(writer.get(), &bytes, nullptr, append, nullptr));
  for (const TarEntry& entry : entries) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                          archive_entry_free);
    const bool is_file = entry.type == TarEntry::Type::kFile;
    archive_entry_set_pathname(header.get(), entry.path.c_str());
    archive_entry_set_filetype(header.get(), kFileTypes[static_cast<int>(entry.type)]);
    archive_entry_set_perm(header.get(), 0555);
    archive_entry_set_size(header.get(), is_file ? std::ssize(entry.content) : 0);
    if (entry.type == TarEntry::Type::kSymlink)
      archive_entry_set_symlink(header.get(), entry.content.c_str());
    if (entry.type == TarEntry::Type::kHardLink)
      archive_entry_set_hardlink(header.get(), entry.content.c_str());
    check(archive_write_header(writer.get(), header.get()));
    if (is_file) check(archive_write_data(writer.get(), entry.content.data(), entry.content.size()));
  }
  check(archive_write_close(writer.get()));
  return bytes;
}

std::vector<TarEntry> FolderEntries(const std::filesystem::path& folder,
                                    const std::filesystem::path& prefix) {
  std::vector<TarEntry> entries;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (!file.is_regular_file()) continue;
    entries.push_back(
        {.path = prefix / file.path().lexically_relative(folder), .content = ReadFile(file).value()});
  }
  std::ranges::sort(entries, {}, &TarEntry::path);
  return entries;
}

}  // namespace chandler::test
