#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include <absl/synchronization/mutex.h>

#include "libs/common/json/reader.h"

namespace chandler::catalog {

// Parses a walk's YAML files on other threads, a few megabytes ahead of it, since that is most of the work of
// loading a catalog. For one thread.
class ReadAhead {
 public:
  // `files` are regular ones, in the order in which they will be taken.
  explicit ReadAhead(std::span<const std::filesystem::path> files);
  ~ReadAhead();

  // Nullopt for a file that the caller must read itself: one that is not YAML, is large or has a fault.
  std::optional<json::Transcript> Take(const std::filesystem::path& file) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Job {
    std::filesystem::path file;
    size_t bytes = 0;
    bool done = false;
    std::optional<json::Transcript> result;
  };

  void Work() ABSL_LOCKS_EXCLUDED(mutex_);
  Job* StartNext() ABSL_LOCKS_EXCLUDED(mutex_);
  bool WorkerMayGoOn() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  std::vector<Job> jobs_;  // Their results are guarded by `mutex_`.
  size_t taken_ = 0;
  size_t started_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t bytes_ahead_ ABSL_GUARDED_BY(mutex_) = 0;  // Of the jobs that are started and not taken.
  std::vector<std::jthread> workers_;
};

}  // namespace chandler::catalog
