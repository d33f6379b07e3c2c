#pragma once

#include <filesystem>
#include <memory>
#include <memory_resource>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "libs/common/base/status.h"
#include "services/resolver/catalog/package.h"

namespace chandler::catalog {

struct LoadOptions {
  // Without digests, loading is quicker and ChangedPackages takes every package for changed.
  bool digests = true;

  // If set, the snapshot gets a served copy, on the disk of this folder. The folder must exist.
  std::filesystem::path served_folder;

  std::stop_token stop;  // Ends the load with Cancelled.
};

// A blob's top-level fields. As a query, an empty one matches anything.
struct BlobKey {
  std::string_view schema;
  std::string_view package;  // Empty in an olm.package blob.
  std::string_view name;
};

class ServedCopy;

// The index of one file-based catalog. It never changes, so threads share it without locks.
class Snapshot {
 public:
  // Reads a folder or one file, which may be deleted afterwards. `root` itself may be a link; links below it
  // must lead to files below it. A blob of the wrong shape breaks only its package. A file that cannot be
  // decoded fails the load with InvalidArgument, naming file and line, since nobody can tell what it held.
  static absl::StatusOr<std::shared_ptr<const Snapshot>> Load(const std::filesystem::path& root,
                                                              const LoadOptions& options = {});

  // By name, broken ones included.
  std::span<const Package> packages() const { return packages_; }

  // Null if there is none.
  const Package* Find(std::string_view package) const;

  // By package name, then best first.
  std::span<const Bundle* const> Providers(const Gvk& gvk) const;

  // What serves all the same but deserves a log line: each `skipRange` that does not parse.
  std::span<const Fault> warnings() const { return warnings_; }

  // Null if the snapshot was loaded without one.
  const ServedCopy* served_copy() const { return served_copy_.get(); }

 private:
  friend class Builder;

  std::pmr::monotonic_buffer_resource arena_;  // Holds what the views and spans point to.
  std::vector<Package> packages_;
  absl::flat_hash_map<std::string_view, const Package*> by_name_;
  absl::node_hash_map<Gvk, Api> apis_;
  std::vector<Fault> warnings_;
  std::shared_ptr<const ServedCopy> served_copy_;
};

// The packages that were added, removed or changed, by name. Null stands for an empty catalog.
std::vector<std::string> ChangedPackages(const Snapshot* before, const Snapshot* after);

}  // namespace chandler::catalog
