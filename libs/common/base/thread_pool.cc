#include "libs/common/base/thread_pool.h"

#include <thread>

namespace chandler {

void ThreadPool::Run(std::function<void()> task) {
  const absl::MutexLock lock(&mutex_);
  waiting_.push_back(std::move(task));
  if (threads_ == limit_) return;
  ++threads_;
  std::thread([this] {
    while (const std::function<void()> next = Next()) next();
  }).detach();
}

std::function<void()> ThreadPool::Next() {
  const absl::MutexLock lock(&mutex_);
  if (waiting_.empty()) {
    --threads_;
    return nullptr;
  }
  std::function<void()> task = std::move(waiting_.front());
  waiting_.pop_front();
  return task;
}

void ThreadPool::Drain() {
  const auto is_idle = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return threads_ == 0; };
  const absl::MutexLock lock(&mutex_, absl::Condition(&is_idle));
}

}  // namespace chandler
