#pragma once

#include <deque>
#include <functional>

#include <absl/synchronization/mutex.h>

namespace chandler {

// Runs tasks in order on up to `limit` threads, which exist only while there is work: an idle thread would
// keep its stack and its share of the heap. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(int limit) : limit_(limit) {}
  ~ThreadPool() { Drain(); }

  // Never blocks.
  void Run(std::function<void()> task) ABSL_LOCKS_EXCLUDED(mutex_);

  // Returns when no task is waiting or running.
  void Drain() ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  // Gives no task once the calling thread is to end.
  std::function<void()> Next() ABSL_LOCKS_EXCLUDED(mutex_);

  const int limit_;
  absl::Mutex mutex_;
  int threads_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<std::function<void()>> waiting_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler
