#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "libs/common/base/thread_pool.h"
#include "libs/common/controller/leader.h"
#include "libs/common/controller/pass.h"
#include "libs/common/controller/work_queue.h"

namespace chandler::controller {

// How a turn ended. Waiting is a result; only failure is an error.
struct Outcome {
  absl::Time again_at = absl::InfiniteFuture();  // Events bring the key back in any case.

  static Outcome Done() { return {}; }
  static Outcome At(absl::Time time) { return {time}; }
};

// Works from the present state of `key`. An error is retried with a growing delay.
using Reconciler = std::function<absl::StatusOr<Outcome>(const std::string& key, Pass& pass)>;

// The keys that a change concerns. Runs on the mirrors' thread, so it must not block.
using KeyMapper = std::function<std::vector<std::string>(const mirror::Delta&)>;

// Maps an object to its name.
std::vector<std::string> ByName(const mirror::Delta& delta);

// Maps an object to the value that `indexer` gives it, before and after the change, unless that is empty.
KeyMapper ByIndex(mirror::Indexer indexer);

// Runs one Reconciler on as many workers as have a key, and one more. It stands still while a mirror that it
// watches is not current, and while this replica does not lead. Declare it after whatever the reconciler
// uses.
class Controller {
 public:
  struct Options {
    std::string name;          // For logs and metrics.
    int workers = 1;           // At most.
    Leader* leader = nullptr;  // Null for a controller that every replica runs.
  };

  Controller(Options options, kube::Client& client, Reconciler reconciler);
  ~Controller();

  // Call before Start. The mirror must outlive the controller.
  void Watch(mirror::Mirror& mirror, KeyMapper mapper);
  void Start();
  // Returns when no turn is in progress. The destructor does the same.
  void Stop();

  // Thread-safe, and never blocks.
  void Enqueue(const std::string& key);
  void EnqueueAt(const std::string& key, absl::Time time) { queue_.AddAt(key, time); }

  // What its mirrors hold it back for, if anything. Thread-safe once started.
  struct Hindrance {
    std::string cause;
    bool is_fault = false;  // False while starting, or waiting for a kind.
  };
  std::optional<Hindrance> hindrance() const;

 private:
  struct Metrics;
  // What is remembered of a key only while it is failing or ahead of the mirrors.
  struct Memory {
    int failures = 0;
    std::string last_error;
    std::optional<Pass> unseen_writes;
  };

  void UpdatePause() ABSL_LOCKS_EXCLUDED(mutex_);
  void HireUnlessOneIsIdle() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Work() ABSL_LOCKS_EXCLUDED(mutex_);
  void TakeTurn(const std::string& key) ABSL_LOCKS_EXCLUDED(mutex_);
  void Reconcile(const std::string& key, Memory& memory);

  const Options options_;
  kube::Client& client_;
  const Reconciler reconciler_;
  const std::unique_ptr<Metrics> metrics_;
  WorkQueue queue_;
  absl::Mutex mutex_;
  bool started_ ABSL_GUARDED_BY(mutex_) = false;
  int workers_ ABSL_GUARDED_BY(mutex_) = 0;
  int idle_workers_ ABSL_GUARDED_BY(mutex_) = 0;
  StringMap<Memory> memories_ ABSL_GUARDED_BY(mutex_);
  std::vector<const mirror::Mirror*> mirrors_;
  std::vector<Subscription> subscriptions_;
  std::stop_source stop_;
  ThreadPool threads_{options_.workers};
};

}  // namespace chandler::controller
