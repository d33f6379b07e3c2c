#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "libs/common/base/digest.h"
#include "services/resolver/catalog/fields.h"
#include "services/resolver/catalog/snapshot.h"
#include "services/resolver/catalog/walk.h"

namespace chandler::catalog {

// Fills an empty Snapshot from blobs in walk order. Not for use outside this folder.
class Builder {
 public:
  explicit Builder(Snapshot& snapshot) : snapshot_(snapshot) {}

  // `stored` goes into the package's digest, unless it is empty.
  void Add(const Blob& blob, std::string_view stored);

  // A copy of `key` that lives as long as the snapshot.
  BlobKey Keep(const BlobKey& key) { return {Intern(key.schema), Intern(key.package), Intern(key.name)}; }

  // Orders and links what was added. Call it once, last.
  void Finish();

 private:
  struct BundleDraft : Bundle {
    std::string_view display_name;
    std::string_view keywords;
  };

  // Of blobs with one schema and name only the last counts, and so does only its fault.
  struct Draft {
    Package package;
    std::vector<BundleDraft> bundles;
    std::map<std::pair<std::string_view, std::string_view>, Fault> faults;  // By schema and name.
    std::optional<Hasher> hasher;
  };

  // These return the blob's problem, or "". They are in blobs.cc.
  std::string ReadPackage(const Blob& blob, Package& package);
  std::string ReadChannel(const Blob& blob, Package& package);
  std::string ReadBundle(const Blob& blob, Draft& draft);
  std::string ReadDeprecations(const Blob& blob, Package& package);

  void ReadVersion(const Field& value, Bundle& bundle);
  void ReadListing(const Field& value, BundleDraft& bundle);
  bool ReadApi(const Field& value);
  void KeepProperty(std::string_view type, const Field& value);

  void FinishPackage(Draft& draft);
  void LinkChannels(Package& package);

  Location Keep(const Location& location) { return {Intern(location.file), location.line}; }
  std::string_view Intern(std::string_view text);

  // Copies trivial items into the snapshot's arena.
  template <typename Items, typename Item = Items::value_type>
  std::span<const Item> Copy(const Items& items) {
    if (items.empty()) return {};
    Item* copy = std::pmr::polymorphic_allocator<Item>(&snapshot_.arena_).allocate(items.size());
    return {copy, std::uninitialized_copy(items.begin(), items.end(), copy)};
  }

  std::string_view CopyText(std::string_view text) { return {Copy(text).data(), text.size()}; }

  Snapshot& snapshot_;
  absl::flat_hash_set<std::string_view> interned_;
  std::map<std::string_view, Draft> drafts_;

  // Scratch space, reused from blob to blob.
  std::vector<const Api*> provides_;
  std::vector<Property> properties_;
  std::vector<std::string_view> skips_;
  std::string text_;
};

}  // namespace chandler::catalog
