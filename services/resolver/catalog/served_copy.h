#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/synchronization/mutex.h>
#include <absl/time/time.h>

#include "services/resolver/catalog/snapshot.h"

namespace chandler::catalog {

// A file without a name, which outlasts its folder and goes with this object or the process.
class UnlinkedFile {
 public:
  explicit UnlinkedFile(int descriptor) : descriptor_(descriptor) {}
  UnlinkedFile(const UnlinkedFile&) = delete;
  UnlinkedFile& operator=(const UnlinkedFile&) = delete;
  ~UnlinkedFile();

  static absl::StatusOr<std::unique_ptr<UnlinkedFile>> Create(const std::filesystem::path& folder);

  absl::Status Write(uint64_t offset, std::string_view bytes) const;
  // Hands the bytes to `take` in pieces, until that fails.
  absl::Status Read(uint64_t offset, uint64_t size,
                    absl::FunctionRef<absl::Status(std::string_view)> take) const;

 private:
  const int descriptor_;
};

// Bytes to send, most of which stay on disk. Valid as long as the ServedCopy that gave it.
struct Body {
  struct Extent {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  std::string head;
  const UnlinkedFile* file = nullptr;
  std::vector<Extent> extents;
  std::string tail;

  uint64_t size() const;
  // Adds bytes of `file`, joining neighbours.
  void Add(Extent extent);
  // Hands `size` bytes from `offset` on to `take` in pieces, until that fails.
  absl::Status Read(uint64_t offset, uint64_t size,
                    absl::FunctionRef<absl::Status(std::string_view)> take) const;
};

// A catalog's blobs in stored form and walk order: each is one line of compact JSON with sorted keys.
// Thread-safe once it is flushed.
class ServedCopy {
 public:
  static absl::StatusOr<std::unique_ptr<ServedCopy>> Create(const std::filesystem::path& folder);

  // The texts of `key` must outlive this object.
  absl::Status Append(const BlobKey& key, std::string_view stored);
  absl::Status Flush();

  // The blobs that match `query`.
  Body Find(const BlobKey& query) const;

  // The same as one gzip stream. The first call compresses the copy, in sections that answers are then
  // joined from. `query.name` must be empty, since a section holds many names.
  absl::StatusOr<Body> FindGzipped(const BlobKey& query) const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  // Neighbouring blobs with one schema and package.
  struct Section {
    std::string_view schema;
    std::string_view package;
    Body::Extent extent;
    size_t first_blob = 0;

    bool Matches(const BlobKey& query) const;
  };
  struct NamedBlob {
    std::string_view name;
    uint64_t size = 0;
  };
  struct PackedSection {
    Body::Extent extent;
    uint32_t crc = 0;
  };

  absl::StatusOr<std::vector<PackedSection>> Compress() const;

  std::unique_ptr<UnlinkedFile> plain_;
  std::unique_ptr<UnlinkedFile>
      packed_;  // Made in advance, because the folder may be gone when it is needed.
  std::string unwritten_;
  uint64_t size_ = 0;
  std::vector<Section> sections_;
  std::vector<NamedBlob> blobs_;
  mutable absl::Mutex mutex_;
  mutable std::vector<PackedSection> packed_sections_ ABSL_GUARDED_BY(mutex_);
};

// The content that a ClusterCatalog's status names.
struct Edition {
  std::shared_ptr<const Snapshot> snapshot;  // With a served copy.
  std::string digest;
  absl::Time unpacked;
};

}  // namespace chandler::catalog
