#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/synchronization/mutex.h>

#include "libs/common/kube/object.h"

namespace chandler::watcher::v1 {
class WatchResponse;
}  // namespace chandler::watcher::v1

namespace chandler::mirror {

enum class State {
  kUnsynced,  // No whole snapshot yet, or the stream or its upstream is down. Do not act on the content.
  kCurrent,
  kAbsent,  // The cluster has no such kind.
};

// One object's change. `before` is null for a new object and `after` for one that is gone.
struct Delta {
  kube::ObjectPtr before;
  kube::ObjectPtr after;

  const kube::Object& Latest() const { return after ? *after : *before; }
};

// Files an object under one value, for Store::Indexed.
using Indexer = std::function<std::string(const kube::Object&)>;

// The objects that a watch stream describes. Readers never see half a snapshot or backlog.
// Thread-safe.
class Store {
 public:
  explicit Store(Indexer indexer = {}) : indexer_(std::move(indexer)) {}

  State state() const ABSL_LOCKS_EXCLUDED(mutex_);
  // Why the state is kUnsynced; empty before anything has gone wrong.
  std::string problem() const ABSL_LOCKS_EXCLUDED(mutex_);

  // Null if there is none.
  kube::ObjectPtr Find(std::string_view name, std::string_view ns = {}) const ABSL_LOCKS_EXCLUDED(mutex_);
  // Both are ordered by namespace and name.
  std::vector<kube::ObjectPtr> All() const ABSL_LOCKS_EXCLUDED(mutex_);
  std::vector<kube::ObjectPtr> Indexed(std::string_view value) const ABSL_LOCKS_EXCLUDED(mutex_);

  // Each returns false if the time runs out first.
  bool AwaitSynced(absl::Duration patience) const ABSL_LOCKS_EXCLUDED(mutex_);
  bool AwaitVersion(std::string_view resource_version, absl::Duration patience) const
      ABSL_LOCKS_EXCLUDED(mutex_);

  // Says that a write has just given an object that version. Its way here is timed as the watch lag.
  void Expect(std::string resource_version) const ABSL_LOCKS_EXCLUDED(mutex_);

  // Takes the stream's next response and returns what it changed.
  std::vector<Delta> Take(const watcher::v1::WatchResponse& response) ABSL_LOCKS_EXCLUDED(mutex_);
  // Notes that the stream broke, and drops an unfinished snapshot or backlog.
  void Disconnect(std::string cause) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  using Objects = absl::btree_map<std::string, kube::ObjectPtr, std::less<>>;

  void Put(const std::string& key, kube::ObjectPtr object, std::vector<Delta>& deltas)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AdoptArrived(std::vector<Delta>& deltas) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasSeen(std::string_view resource_version) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  void TimeArrivals() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Indexer indexer_;
  mutable absl::Mutex mutex_;
  Objects objects_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Objects, std::less<>> index_ ABSL_GUARDED_BY(mutex_);
  Objects arriving_ ABSL_GUARDED_BY(mutex_);  // Held back while the stream is loading; null is a deletion.
  bool is_snapshot_ ABSL_GUARDED_BY(mutex_) = false;  // Whether `arriving_` replaces everything.
  State state_ ABSL_GUARDED_BY(mutex_) = State::kUnsynced;
  std::string problem_ ABSL_GUARDED_BY(mutex_);
  std::string resource_version_ ABSL_GUARDED_BY(mutex_);
  mutable std::vector<std::pair<std::string, absl::Time>> expected_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::mirror
