#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "services/resolver/image/options.h"
#include "services/resolver/image/tree.h"

struct archive;
struct archive_entry;

namespace chandler::image {

// What a folder must hold to be whole.
struct InventoryItem {
  std::string path;  // Relative to the folder.
  int64_t size = 0;  // Of a file; -1 for a folder or a link.
};
using Inventory = std::vector<InventoryItem>;

// Applies an image's layers and writes out one folder of the result. For one thread. A fault of the image
// is FailedPrecondition; one of the disk is Unavailable.
class Unpacker {
 public:
  // `kept_folder` is a path in the image. Contents wait in `scratch`, an existing folder.
  Unpacker(std::string kept_folder, std::filesystem::path scratch, const Limits& limits,
           std::stop_token stop);

  // Takes a tar file that is plain or compressed with gzip, zstd, bzip2 or xz.
  absl::Status AddLayer(const std::filesystem::path& layer);

  // Creates `destination`, on the file system of `scratch`. A link to a kept file becomes that file, one to
  // a kept folder becomes a relative link, and any other becomes a link to a name that cannot exist.
  absl::StatusOr<Inventory> Finish(const std::filesystem::path& destination);

 private:
  absl::Status AddEntry(archive* reader, archive_entry* entry);
  absl::Status AddHardLink(std::string_view path, std::string_view target);
  absl::Status StoreContent(archive* reader, Tree::Node& file);
  absl::Status CheckProgress(archive* reader, int64_t bytes_ahead) const;
  absl::Status CheckKeptBytes(int64_t so_far, int64_t more) const;
  absl::Status WriteOut(Tree::Node& node, const std::filesystem::path& destination, Inventory& inventory);
  // The path of `node` from the kept folder; nullopt if it lies outside.
  std::optional<std::filesystem::path> KeptPath(const Tree::Node& node) const;

  const std::string kept_folder_;
  const std::vector<std::string_view> kept_names_;
  const std::filesystem::path scratch_;
  const Limits limits_;
  const std::stop_token stop_;
  Tree tree_;
  int64_t expanded_bytes_ = 0;  // Of the layers before the current one.
  int64_t stored_bytes_ = 0;
  int64_t stored_files_ = 0;
  int64_t written_bytes_ = 0;
};

}  // namespace chandler::image
