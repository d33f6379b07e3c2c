#include "services/resolver/image/unpacker.h"

#include <archive.h>
#include <archive_entry.h>

#include "libs/common/base/text.h"
#include "services/resolver/image/output_file.h"

namespace chandler::image {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;
constexpr size_t kMaxPathBytes = 1024;
// A whiteout's name, which no unpacked file has.
constexpr std::string_view kBrokenLinkTarget = ".wh.outside-the-image";

absl::Status ArchiveError(archive* reader) {
  const char* text = archive_error_string(reader);
  return absl::FailedPreconditionError(
      fmt::format("the layer is not a sound tar file: {}", text == nullptr ? "it ends early" : text));
}

std::string_view OrEmpty(const char* text) { return text == nullptr ? "" : text; }

Tree::Node::Kind KindOf(archive_entry* entry) {
  switch (archive_entry_filetype(entry)) {
    case AE_IFDIR:
      return Tree::Node::Kind::kFolder;
    case AE_IFREG:
      return Tree::Node::Kind::kFile;
    case AE_IFLNK:
      return Tree::Node::Kind::kLink;
    default:
      return Tree::Node::Kind::kSpecial;
  }
}

}  // namespace

Unpacker::Unpacker(std::string kept_folder, std::filesystem::path scratch, const Limits& limits,
                   std::stop_token stop)
    : kept_folder_(std::move(kept_folder)),
      kept_names_(PathNames(kept_folder_)),
      scratch_(std::move(scratch)),
      limits_(limits),
      stop_(std::move(stop)),
      tree_(limits.entries) {}

absl::Status Unpacker::AddLayer(const std::filesystem::path& layer) {
  const std::unique_ptr<archive, int (*)(archive*)> owner(archive_read_new(), archive_read_free);
  archive* const reader = owner.get();
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_format_tar(reader);
  archive_read_support_format_empty(reader);
  if (archive_read_open_filename(reader, layer.c_str(), kReadBytes) != ARCHIVE_OK) {
    std::error_code error;
    return std::filesystem::is_regular_file(layer, error) ? ArchiveError(reader) : CacheError(error);
  }
  // The file itself counts as one. Output is measured after the last filter only.
  if (archive_filter_count(reader) > 2) return absl::FailedPreconditionError("the layer is compressed twice");
  tree_.StartLayer();
  archive_entry* entry = nullptr;
  for (int result = 0; (result = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
    // A warning says that a name is not in the locale's character set; its bytes are used as they are.
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return ArchiveError(reader);
    RETURN_IF_ERROR(CheckProgress(reader, archive_entry_size(entry)));
    if (absl::Status added = AddEntry(reader, entry); !added.ok()) {
      if (!absl::IsFailedPrecondition(added)) return added;
      return Prefixed(Quote(CutAtCharacter(OrEmpty(archive_entry_pathname(entry)), kMaxPathBytes)), added);
    }
  }
  expanded_bytes_ += archive_filter_bytes(reader, 0);
  return absl::OkStatus();
}

absl::Status Unpacker::AddEntry(archive* reader, archive_entry* entry) {
  const std::string_view path = OrEmpty(archive_entry_pathname(entry));
  const std::string_view hard_link = OrEmpty(archive_entry_hardlink(entry));
  const std::string_view soft_link = OrEmpty(archive_entry_symlink(entry));
  if (std::max({path.size(), hard_link.size(), soft_link.size()}) > kMaxPathBytes) {
    return absl::FailedPreconditionError(fmt::format("a path is longer than {} bytes", kMaxPathBytes));
  }
  if (!hard_link.empty()) return AddHardLink(path, hard_link);
  ASSIGN_OR_RETURN(Tree::Node* const node, tree_.Put(path, KindOf(entry)));
  if (node == nullptr) return absl::OkStatus();
  node->target = soft_link;
  if (!KeptPath(*node)) return absl::OkStatus();
  if (node->kind == Tree::Node::Kind::kSpecial)
    return absl::FailedPreconditionError("devices and pipes are not allowed");
  if (node->kind != Tree::Node::Kind::kFile) return absl::OkStatus();
  RETURN_IF_ERROR(CheckKeptBytes(stored_bytes_, archive_entry_size(entry)));
  return StoreContent(reader, *node);
}

absl::Status Unpacker::AddHardLink(std::string_view path, std::string_view target) {
  const Tree::Node* found = tree_.Find(tree_.root(), target, false);
  if (found == nullptr || found->kind == Tree::Node::Kind::kFolder) {
    return absl::FailedPreconditionError("the hard link does not lead to a file of the image");
  }
  Tree::Node original = *found;  // Putting the link may replace it.
  ASSIGN_OR_RETURN(Tree::Node* const node, tree_.Put(path, original.kind));
  if (node == nullptr) return absl::OkStatus();
  node->content = original.content;
  node->size = original.size;
  node->target = std::move(original.target);
  return absl::OkStatus();
}

absl::Status Unpacker::StoreContent(archive* reader, Tree::Node& file) {
  file.content = stored_files_++;
  OutputFile output(scratch_ / std::to_string(file.content));
  char buffer[kReadBytes];
  for (la_ssize_t count = 1; count > 0;) {
    count = archive_read_data(reader, buffer, sizeof buffer);
    if (count < 0) return ArchiveError(reader);
    RETURN_IF_ERROR(CheckProgress(reader, 0));
    RETURN_IF_ERROR(CheckKeptBytes(stored_bytes_, count));
    RETURN_IF_ERROR(output.Append({buffer, static_cast<size_t>(count)}));
    file.size += count;
    stored_bytes_ += count;
  }
  return absl::OkStatus();
}

absl::Status Unpacker::CheckProgress(archive* reader, int64_t bytes_ahead) const {
  if (stop_.stop_requested()) return absl::CancelledError("the pull was cancelled");
  if (bytes_ahead > limits_.expanded_bytes - expanded_bytes_ - archive_filter_bytes(reader, 0)) {
    return absl::FailedPreconditionError(
        fmt::format("the layers expand to more than {} bytes", limits_.expanded_bytes));
  }
  return absl::OkStatus();
}

absl::Status Unpacker::CheckKeptBytes(int64_t so_far, int64_t more) const {
  if (more <= limits_.kept_bytes - so_far) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("the files come to more than {} bytes", limits_.kept_bytes));
}

std::optional<std::filesystem::path> Unpacker::KeptPath(const Tree::Node& node) const {
  if (node.depth < kept_names_.size()) return std::nullopt;
  std::vector<std::string_view> names(node.depth);
  for (const Tree::Node* next = &node; next->depth > 0; next = next->parent)
    names[next->depth - 1] = next->name;
  if (!std::equal(kept_names_.begin(), kept_names_.end(), names.begin())) return std::nullopt;
  return fmt::format("{}", fmt::join(std::span(names).subspan(kept_names_.size()), "/"));
}

absl::StatusOr<Inventory> Unpacker::Finish(const std::filesystem::path& destination) {
  Tree::Node* folder = tree_.Find(tree_.root(), fmt::format("{}", fmt::join(kept_names_, "/")), false);
  if (folder == nullptr || folder->kind != Tree::Node::Kind::kFolder || !KeptPath(*folder)) {
    return absl::FailedPreconditionError(
        fmt::format("the image has no folder {}", Quote(CutAtCharacter(kept_folder_, kMaxPathBytes))));
  }
  Inventory inventory;
  RETURN_IF_ERROR(WriteOut(*folder, destination, inventory));
  return inventory;
}

absl::Status Unpacker::WriteOut(Tree::Node& node, const std::filesystem::path& destination,
                                Inventory& inventory) {
  const std::filesystem::path path = *KeptPath(node);
  const auto fault = [&](std::string_view what) {
    return absl::FailedPreconditionError(
        fmt::format("{}: {}", Quote(CutAtCharacter(path.native(), kMaxPathBytes)), what));
  };
  if (path.native().size() > kMaxPathBytes) return fault("the path is too long");
  const bool is_link = node.kind == Tree::Node::Kind::kLink;
  const Tree::Node* const target = is_link ? tree_.Find(*node.parent, node.target, true) : &node;
  const bool has_content = target != nullptr && target->content >= 0;
  std::error_code error;
  if (has_content) {
    // Every name counts, since a reader will read the file once for each.
    RETURN_IF_ERROR(CheckKeptBytes(written_bytes_, target->size));
    written_bytes_ += target->size;
    std::filesystem::create_hard_link(scratch_ / std::to_string(target->content), destination / path, error);
  } else if (is_link) {
    const auto kept =
        target != nullptr && target->kind == Tree::Node::Kind::kFolder ? KeptPath(*target) : std::nullopt;
    std::filesystem::create_symlink(
        kept ? ("/" / *kept).lexically_relative("/" / path.parent_path()) : kBrokenLinkTarget,
        destination / path, error);
  } else if (node.kind == Tree::Node::Kind::kFolder) {
    std::filesystem::create_directory(destination / path, error);
  } else {
    return fault("the hard link leads out of the folder");
  }
  if (error) return CacheError(error);
  inventory.push_back({.path = path, .size = has_content ? target->size : -1});
  for (auto& [name, child] : node.children) RETURN_IF_ERROR(WriteOut(child, destination, inventory));
  return absl::OkStatus();
}

}  // namespace chandler::image
