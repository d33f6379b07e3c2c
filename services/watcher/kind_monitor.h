#pragma once

#include <cstdint>
#include <string>
#include <thread>

#include <absl/synchronization/mutex.h>

#include "libs/common/kube/client.h"

namespace chandler::watcher {

// Follows CRDs and APIServices, so that a kind which does not exist is waited for and never polled.
// Thread-safe.
class KindMonitor {
 public:
  explicit KindMonitor(kube::Client& client);
  ~KindMonitor();

  // Grows whenever the kinds of `group` may have changed.
  uint64_t Epoch(const std::string& group) const ABSL_LOCKS_EXCLUDED(mutex_);

  // Whether one of the group's kinds has been seen to change, or was new when they were listed.
  bool HasStirred(const std::string& group) const ABSL_LOCKS_EXCLUDED(mutex_);

  // Returns when the group's epoch is past `epoch`, after `patience`, or on `stop`.
  void AwaitChange(const std::string& group, uint64_t epoch, absl::Duration patience,
                   const std::stop_token& stop) const ABSL_LOCKS_EXCLUDED(mutex_);

  // Whether the API server is being followed; nullopt until the first attempt ends.
  std::optional<absl::Status> health() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  class Source;

  uint64_t EpochLocked(const std::string& group) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  mutable absl::Mutex mutex_;
  uint64_t lists_ ABSL_GUARDED_BY(mutex_) = 0;  // A list may follow a gap, so it counts for every group.
  StringMap<uint64_t> changes_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> health_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::jthread> threads_;
};

}  // namespace chandler::watcher
