#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include <absl/synchronization/mutex.h>
#include <absl/time/time.h>

#include "libs/common/base/text.h"

namespace chandler::controller {

// Hands keys to workers so that no two work on one key. Adding a waiting key does nothing; adding a
// key in progress earns it one more turn. Thread-safe, and only Take blocks.
class WorkQueue {
 public:
  // `on_take` hears how long each key has waited since it was added and the queue last resumed.
  explicit WorkQueue(std::function<void(absl::Duration)> on_take = [](absl::Duration) {})
      : on_take_(std::move(on_take)) {}

  void Add(const std::string& key) ABSL_LOCKS_EXCLUDED(mutex_);

  // Adds the key at `time`. A key has one timer, and the earlier time wins.
  void AddAt(const std::string& key, absl::Time time) ABSL_LOCKS_EXCLUDED(mutex_);

  // A paused queue collects keys and hands out none.
  void SetPaused(bool paused) ABSL_LOCKS_EXCLUDED(mutex_);

  // The key is the caller's until it calls Done. Nullopt if none is due at `now`.
  std::optional<std::string> TryTake(absl::Time now) ABSL_LOCKS_EXCLUDED(mutex_);
  // Waits for a key. Nullopt once `stop` is requested or `deadline` has passed.
  std::optional<std::string> Take(const std::stop_token& stop, absl::Time deadline = absl::InfiniteFuture())
      ABSL_LOCKS_EXCLUDED(mutex_);
  void Done(const std::string& key) ABSL_LOCKS_EXCLUDED(mutex_);

  size_t waiting() const ABSL_LOCKS_EXCLUDED(mutex_);
  // When each key in progress was taken.
  std::vector<absl::Time> running_since() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  enum class Phase { kWaiting, kRunning, kRunningAndStale };
  struct Entry {
    Phase phase;
    absl::Time since;  // When it was added, or taken.
  };

  void AddLocked(const std::string& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<std::string> TakeLocked(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::function<void(absl::Duration)> on_take_;
  mutable absl::Mutex mutex_;
  absl::CondVar changed_;
  bool paused_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Time resumed_ ABSL_GUARDED_BY(mutex_);
  StringMap<Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::string> waiting_ ABSL_GUARDED_BY(mutex_);  // The kWaiting keys, oldest first.
  StringMap<absl::Time> due_ ABSL_GUARDED_BY(mutex_);
  std::set<std::pair<absl::Time, std::string>> timers_ ABSL_GUARDED_BY(mutex_);  // `due_`, by time.
};

}  // namespace chandler::controller
