#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/synchronization/mutex.h>

#include "libs/common/base/listeners.h"
#include "libs/common/kube/object.h"

namespace chandler::watcher {

namespace v1 {
class WatchResponse;
}  // namespace v1

// The newest state of a set of objects under one projection, each encoded once and ordered by when it
// last changed. A reader is only a position in that order, so it has no queue: however slow it is, it
// costs nothing, delays nobody, and gets each object's changes merged. Thread-safe, with one writer.
class View {
 public:
  struct Limits {
    size_t batch_bytes = size_t{128} << 10;  // Each reader may hold one, so they are small.
    size_t tombstones = 10'000;              // A reader that has missed more deletions gets a new snapshot.
  };

  // A reader's position, for one thread at a time.
  struct Cursor {
    uint64_t changes_seen = 0;
    uint64_t deletions_seen = 0;  // Ahead of `changes_seen` in a snapshot, which skips older deletions.
    uint64_t state_seen = 0;
    bool needs_snapshot = true;
    bool has_more = false;      // The last response was not all that there was.
    bool only_absence = false;  // The reader may learn that the kind is absent, and nothing of any object.
  };

  explicit View(Limits limits);

  // A list takes effect whole, at its end.
  void StartList() ABSL_LOCKS_EXCLUDED(mutex_);
  void AddListed(kube::Object object) ABSL_LOCKS_EXCLUDED(mutex_);
  void EndList(std::string_view resource_version) ABSL_LOCKS_EXCLUDED(mutex_);

  void Put(kube::Object object) ABSL_LOCKS_EXCLUDED(mutex_);
  void Remove(const kube::Object& object) ABSL_LOCKS_EXCLUDED(mutex_);

  void MarkCurrent() ABSL_LOCKS_EXCLUDED(mutex_);
  void MarkStale(std::string_view cause) ABSL_LOCKS_EXCLUDED(mutex_);
  void MarkAbsent() ABSL_LOCKS_EXCLUDED(mutex_);
  // Makes Next fail until the next list.
  void Refuse(absl::Status cause) ABSL_LOCKS_EXCLUDED(mutex_);

  bool is_absent() const ABSL_LOCKS_EXCLUDED(mutex_);

  Cursor Open(std::string_view resume_token) const ABSL_LOCKS_EXCLUDED(mutex_);

  // The reader's next WatchResponse, serialised; empty if it is up to date.
  absl::StatusOr<std::string> Next(Cursor& cursor) const ABSL_LOCKS_EXCLUDED(mutex_);

  // Calls `on_news`, which must not block, after every write and until the result is destroyed.
  [[nodiscard]] Subscription Subscribe(std::function<void()> on_news) {
    return readers_.Add(std::move(on_news));
  }

 private:
  enum class Upstream { kUnlisted, kCurrent, kStale, kAbsent };

  // One block of memory, which stays in place when the entry moves.
  class Entry {
   public:
    Entry(std::string_view key, std::string_view resource_version, const v1::WatchResponse& response);

    std::string_view key() const { return Text().substr(0, key_size_); }
    std::string_view resource_version() const { return Text().substr(key_size_, version_size_); }
    bool is_tombstone() const { return version_size_ == 0; }
    // A WatchResponse with this one change; such messages concatenate.
    std::string_view encoded() const { return Text().substr(key_size_ + version_size_); }

   private:
    std::string_view Text() const { return {bytes_.data(), bytes_.size()}; }

    std::vector<char> bytes_;
    uint32_t key_size_;
    uint32_t version_size_;
  };

  static Entry EntryFor(kube::Object object);

  // Runs `change` under the lock, then tells the readers.
  void Write(const std::function<void()>& change) ABSL_LOCKS_EXCLUDED(mutex_);
  void Record(Entry entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Bury(const std::string& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AdoptList() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void SetUpstream(Upstream upstream, std::string_view detail = {}) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Limits limits_;
  const std::string id_;  // Random, so that a token means something to this view of this process only.

  mutable absl::Mutex mutex_;
  uint64_t last_change_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::btree_map<uint64_t, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  // Where each key stands in `entries_`, which holds its text.
  absl::flat_hash_map<std::string_view, uint64_t> places_ ABSL_GUARDED_BY(mutex_);
  std::deque<uint64_t> tombstones_ ABSL_GUARDED_BY(mutex_);  // Oldest first.
  uint64_t last_forgotten_ ABSL_GUARDED_BY(mutex_) = 0;      // The newest tombstone that was dropped.
  std::vector<Entry> listed_ ABSL_GUARDED_BY(mutex_);
  bool has_content_ ABSL_GUARDED_BY(mutex_) = false;  // False until the first list or absence.
  std::string resource_version_ ABSL_GUARDED_BY(mutex_);
  Upstream upstream_ ABSL_GUARDED_BY(mutex_) = Upstream::kUnlisted;
  std::string detail_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_state_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status refusal_ ABSL_GUARDED_BY(mutex_);

  Listeners<> readers_;
};

}  // namespace chandler::watcher
