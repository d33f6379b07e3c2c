#pragma once

#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include <absl/synchronization/mutex.h>

namespace chandler::access {

// A few threads that run jobs in the order of their arrival. Unlike a ThreadPool's they stay, since the jobs
// are shorter than the start of a thread. Thread-safe.
class Lane {
 public:
  Lane(int threads, size_t capacity);
  ~Lane();  // Runs what is waiting first.

  // False, and the job is dropped, if `capacity` are waiting. Never blocks.
  [[nodiscard]] bool Add(std::function<void()> job) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  void Work() ABSL_LOCKS_EXCLUDED(mutex_);

  const size_t capacity_;
  absl::Mutex mutex_;
  std::deque<std::function<void()>> jobs_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace chandler::access
