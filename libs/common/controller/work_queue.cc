#include "libs/common/controller/work_queue.h"

#include <absl/time/clock.h>

namespace chandler::controller {

void WorkQueue::Add(const std::string& key) {
  const absl::MutexLock lock(&mutex_);
  AddLocked(key);
}

void WorkQueue::AddLocked(const std::string& key) {
  const auto [entry, is_new] = entries_.try_emplace(key, Entry{Phase::kWaiting, absl::Now()});
  if (is_new) {
    waiting_.push_back(key);
    changed_.Signal();
  } else if (entry->second.phase == Phase::kRunning) {
    entry->second.phase = Phase::kRunningAndStale;
  }
}

void WorkQueue::AddAt(const std::string& key, absl::Time time) {
  const absl::MutexLock lock(&mutex_);
  const auto [entry, is_new] = due_.try_emplace(key, time);
  if (!is_new && entry->second <= time) return;
  timers_.erase({entry->second, key});
  entry->second = time;
  const auto timer = timers_.emplace(time, key).first;
  if (timer == timers_.begin()) changed_.SignalAll();
}

void WorkQueue::SetPaused(bool paused) {
  const absl::MutexLock lock(&mutex_);
  if (std::exchange(paused_, paused)) resumed_ = absl::Now();
  changed_.SignalAll();
}

std::optional<std::string> WorkQueue::TakeLocked(absl::Time now) {
  while (!timers_.empty() && timers_.begin()->first <= now) {
    const std::string key = std::move(timers_.extract(timers_.begin()).value().second);
    due_.erase(key);
    AddLocked(key);
  }
  if (paused_ || waiting_.empty()) return std::nullopt;
  std::string key = std::move(waiting_.front());
  waiting_.pop_front();
  const Entry waited = std::exchange(entries_[key], {Phase::kRunning, now});
  on_take_(std::max(now - std::max(waited.since, resumed_), absl::ZeroDuration()));
  return key;
}

std::optional<std::string> WorkQueue::TryTake(absl::Time now) {
  const absl::MutexLock lock(&mutex_);
  return TakeLocked(now);
}

std::optional<std::string> WorkQueue::Take(const std::stop_token& stop, absl::Time deadline) {
  const std::stop_callback wake(stop, [this] {
    const absl::MutexLock waking(&mutex_);
    changed_.SignalAll();
  });
  const absl::MutexLock lock(&mutex_);
  while (!stop.stop_requested()) {
    const absl::Time now = absl::Now();
    if (std::optional<std::string> key = TakeLocked(now); key || now >= deadline) return key;
    changed_.WaitWithDeadline(&mutex_,
                              timers_.empty() ? deadline : std::min(deadline, timers_.begin()->first));
  }
  return std::nullopt;
}

void WorkQueue::Done(const std::string& key) {
  const absl::MutexLock lock(&mutex_);
  if (entries_.extract(key).mapped().phase == Phase::kRunningAndStale) AddLocked(key);
}

size_t WorkQueue::waiting() const {
  const absl::MutexLock lock(&mutex_);
  return waiting_.size();
}

std::vector<absl::Time> WorkQueue::running_since() const {
  std::vector<absl::Time> times;
  const absl::MutexLock lock(&mutex_);
  for (const auto& [key, entry] : entries_) {
    if (entry.phase != Phase::kWaiting) times.push_back(entry.since);
  }
  return times;
}

}  // namespace chandler::controller
