#include "services/resolver/image/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libs/common/base/files.h"
#include "services/resolver/image/output_file.h"

namespace chandler::image {
namespace {

// Closes an inventory, so that one which was cut short does not count.
constexpr std::string_view kInventoryEnd = "end";

// Work in the staging folder holds this lock shared, in any process; clearing the folder holds it alone.
class FolderLock {
 public:
  FolderLock(const std::filesystem::path& folder, int operation) {
    std::error_code reported_by_later_writes;
    std::filesystem::create_directories(folder, reported_by_later_writes);
    descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    held_ = descriptor_ >= 0 && flock(descriptor_, operation) == 0;
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  bool held() const { return held_; }

 private:
  int descriptor_ = -1;
  bool held_ = false;
};

// Tools split paths at colons.
std::string EntryName(std::string_view digest) {
  std::string name(digest);
  std::ranges::replace(name, ':', '-');
  return name;
}

std::vector<std::filesystem::path> Children(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    children.push_back(entry->path());
  }
  return children;
}

// "SIZE PATH\0" for each item.
std::string EncodeInventory(const Inventory& inventory) {
  std::string text;
  for (const InventoryItem& item : inventory) text += fmt::format("{} {}{}", item.size, item.path, '\0');
  return text += kInventoryEnd;
}

bool IsWhole(const std::filesystem::path& entry) {
  const std::string inventory =
      ReadFile(entry / "inventory", std::numeric_limits<size_t>::max()).value_or("");
  std::vector<std::string_view> items = Split(inventory, '\0');
  if (items.back() != kInventoryEnd) return false;
  items.pop_back();
  struct stat found = {};
  for (const std::string_view item : items) {
    const size_t space = item.find(' ');
    if (lstat((entry / "files" / item.substr(space + 1)).c_str(), &found) != 0 ||
        ParseInteger<int64_t>(item.substr(0, space)) != (S_ISREG(found.st_mode) ? found.st_size : -1)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Cache::Cache(std::filesystem::path root) : root_(std::move(root)), staging_(root_ / "staging") {
  RemoveAbandonedWork();
}

std::filesystem::path Cache::Shelf(Content content) const {
  return root_ / (content == Content::kCatalog ? "catalogs" : "bundles");
}

std::optional<Image> Cache::Find(const Reference& reference, Content content) const {
  if (!IsDigest(reference.digest)) return std::nullopt;
  const std::filesystem::path entry = Shelf(content) / EntryName(reference.digest);
  if (!IsWhole(entry)) return std::nullopt;
  return Image{.reference = reference.Pinned(reference.digest), .folder = entry / "files"};
}

absl::StatusOr<Image> Cache::Add(const Reference& reference, Content content, const Filler& fill) {
  const FolderLock working(staging_, LOCK_SH);
  const absl::StatusOr<TempDir> scratch = TempDir::Create(staging_);
  if (!scratch.ok())
    return absl::UnavailableError(fmt::format("cannot write to the image cache: {}", scratch.status()));
  const std::filesystem::path draft = scratch->path() / "entry";
  std::error_code error;
  if (!std::filesystem::create_directory(draft, error)) return CacheError(error);
  ASSIGN_OR_RETURN(const Inventory inventory, fill(scratch->path(), draft / "files"));
  RETURN_IF_ERROR(OutputFile(draft / "inventory").Append(EncodeInventory(inventory)));

  const absl::MutexLock lock(&publishing_);
  if (std::optional<Image> image = Find(reference, content)) return *std::move(image);
  const std::filesystem::path entry = Shelf(content) / EntryName(reference.digest);
  std::filesystem::create_directories(Shelf(content), error);
  std::filesystem::rename(entry, scratch->path() / "damaged", error);
  std::filesystem::rename(draft, entry, error);
  if (std::optional<Image> image = Find(reference, content)) return *std::move(image);
  return CacheError(error ? error : std::make_error_code(std::errc::no_such_file_or_directory));
}

void Cache::KeepOnly(const StringSet& digests, Content content) {
  StringSet names;
  for (const std::string& digest : digests) names.insert(EntryName(digest));
  for (const std::filesystem::path& entry : Children(Shelf(content))) {
    if (!names.contains(entry.filename().native())) Remove(entry);
  }
  RemoveAbandonedWork();
}

// The inventory goes first, which ends the entry at once and needs no room on a full disk.
void Cache::Remove(const std::filesystem::path& entry) {
  const absl::MutexLock lock(&publishing_);
  std::error_code ignored;
  std::filesystem::remove(entry / "inventory", ignored);
  std::filesystem::remove_all(entry, ignored);
}

void Cache::RemoveAbandonedWork() const {
  const FolderLock alone(staging_, LOCK_EX | LOCK_NB);
  if (!alone.held()) return;
  std::error_code ignored;
  for (const std::filesystem::path& work : Children(staging_)) std::filesystem::remove_all(work, ignored);
}

}  // namespace chandler::image
