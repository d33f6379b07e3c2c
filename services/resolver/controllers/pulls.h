#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <absl/synchronization/mutex.h>
#include <absl/time/clock.h>

#include "libs/common/base/status.h"
#include "libs/common/base/text.h"
#include "libs/common/base/waiting.h"

namespace chandler::controllers {

// A pull that takes longer than this is worth a status of its own.
inline constexpr absl::Duration kQuietPull = absl::Seconds(2);

// Makes every pull of this process that is waiting after a failure try again now.
void HurryFailingPulls();

// Is stopped by the next call of HurryFailingPulls.
std::stop_token NextHurry();

// Returns early if either is stopped.
void SleepUnlessEither(absl::Duration duration, const std::stop_token& one, const std::stop_token& other);

// Runs each key's pull on a thread of its own, so that a slow registry holds no controller's worker, and
// repeats one that fails. Thread-safe.
template <typename T>
class Pulls {
 public:
  struct Job {
    std::string id;                                     // A key's job is replaced when this changes.
    std::string registry;                               // Each takes only so many jobs at once.
    absl::Duration refresh = absl::InfiniteDuration();  // How long a success lasts.
    std::function<absl::StatusOr<T>(const std::stop_token&)> run;
    std::function<bool(const absl::Status&)> is_final;  // Whether a retry is pointless.
  };

  struct State {
    std::optional<absl::StatusOr<T>> result;  // The latest; nullopt until the first attempt ends.
    absl::Time quiet_until;                   // Until then, that there is no result yet is no news.
  };

  // `wake` hears of each new result, and must not block.
  explicit Pulls(std::function<void(const std::string& key)> wake) : wake_(std::move(wake)) {}
  ~Pulls() { Stop(); }

  // Starts the job unless it is the key's present one. Never blocks.
  State Poll(const std::string& key, Job job) ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    if (const auto found = runs_.find(key); found != runs_.end() && found->second->job.id == job.id)
      return found->second->state;
    Retire(key);
    if (stopped_) return {.quiet_until = absl::Now() + kQuietPull};
    const Run& run = *(runs_[key] = std::make_unique<Run>(
                           Run{.job = std::move(job), .state = {.quiet_until = absl::Now() + kQuietQueue}}));
    lanes_[run.job.registry].unstarted.push_back(key);
    StartWhatFits(run.job.registry);
    return run.state;
  }

  // Cancels the key's job and drops its result.
  void Forget(const std::string& key) ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    Retire(key);
  }

  // Cancels every job for good, and returns once `wake` will not be called again.
  void Stop() ABSL_LOCKS_EXCLUDED(mutex_) {
    std::vector<std::unique_ptr<Run>> ending;  // Joined after the lock is released.
    const absl::MutexLock lock(&mutex_);
    stopped_ = true;
    while (!runs_.empty()) Retire(std::string(runs_.begin()->first));
    ending.swap(retired_);
  }

 private:
  static constexpr int kJobsPerRegistry = 8;
  static constexpr absl::Duration kQuietQueue = absl::Seconds(10);  // For a job that waits for its turn.
  static constexpr Backoff kRetry = {absl::Milliseconds(250), absl::Seconds(30)};

  struct Run {
    Job job;
    State state;
    bool ended = false;
    std::jthread thread;
  };

  // A registry's jobs. One gets its thread with its first turn, so that a thousand that wait cost no more
  // than keys.
  struct Lane {
    int busy = 0;
    std::deque<std::string> unstarted;  // Some may have been forgotten or replaced since.
  };

  void StartWhatFits(const std::string& registry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    Lane& lane = lanes_[registry];
    for (; lane.busy < kJobsPerRegistry && !lane.unstarted.empty(); lane.unstarted.pop_front()) {
      const auto found = runs_.find(lane.unstarted.front());
      if (found == runs_.end() || found->second->thread.joinable() || found->second->job.registry != registry)
        continue;
      Run& run = *found->second;
      ++lane.busy;
      run.state.quiet_until = std::min(run.state.quiet_until, absl::Now() + kQuietPull);
      run.thread = std::jthread(
          [this, key = found->first, &run](const std::stop_token& stop) { Work(key, run, stop); });
    }
    if (lane.busy == 0) lanes_.erase(registry);
  }

  void Retire(const std::string& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (auto node = runs_.extract(key); node && node.mapped()->thread.joinable()) {
      node.mapped()->thread.request_stop();
      node.mapped()->state.result.reset();
      retired_.push_back(std::move(node.mapped()));
    }
    std::erase_if(retired_, [](const std::unique_ptr<Run>& run) { return run->ended; });
  }

  void Work(const std::string& key, Run& run, const std::stop_token& stop) ABSL_LOCKS_EXCLUDED(mutex_) {
    const Job& job = run.job;
    const auto may_start = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
      const auto lane = lanes_.find(job.registry);
      return stop.stop_requested() || lane == lanes_.end() || lane->second.busy < kJobsPerRegistry;
    };
    for (int failures = 0;;) {
      const std::stop_token hurry = NextHurry();  // Taken first, so that none is missed.
      absl::StatusOr<T> result = job.run(stop);
      failures = result.ok() ? 0 : failures + 1;
      absl::Duration pause = result.ok() ? job.refresh : kRetry.After(failures);
      if (!result.ok() && job.is_final(result.status())) pause = absl::InfiniteDuration();
      {
        const absl::MutexLock lock(&mutex_);
        --lanes_[job.registry].busy;
        StartWhatFits(job.registry);
        if (stop.stop_requested()) break;
        run.state.result = std::move(result);
      }
      wake_(key);
      if (pause == absl::InfiniteDuration()) break;
      SleepUnlessEither(pause, stop, failures > 0 ? hurry : std::stop_token());
      const absl::MutexLock lock(&mutex_, absl::Condition(&may_start));
      if (stop.stop_requested()) break;
      ++lanes_[job.registry].busy;
    }
    const absl::MutexLock lock(&mutex_);
    run.ended = true;
  }

  const std::function<void(const std::string&)> wake_;
  absl::Mutex mutex_;
  StringMap<std::unique_ptr<Run>> runs_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Run>> retired_ ABSL_GUARDED_BY(mutex_);  // Cancelled, and not yet ended.
  StringMap<Lane> lanes_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace chandler::controllers
