#include "libs/common/access/lane.h"

namespace chandler::access {

Lane::Lane(int threads, size_t capacity) : capacity_(capacity) {
  while (threads-- > 0) threads_.emplace_back(&Lane::Work, this);
}

Lane::~Lane() {
  const absl::MutexLock lock(&mutex_);
  closed_ = true;
}

bool Lane::Add(std::function<void()> job) {
  const absl::MutexLock lock(&mutex_);
  if (jobs_.size() >= capacity_) return false;
  jobs_.push_back(std::move(job));
  return true;
}

void Lane::Work() {
  const auto has_news = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return closed_ || !jobs_.empty(); };
  while (true) {
    std::function<void()> job;
    {
      const absl::MutexLock lock(&mutex_, absl::Condition(&has_news));
      if (jobs_.empty()) return;
      job = std::move(jobs_.front());
      jobs_.pop_front();
    }
    job();
  }
}

}  // namespace chandler::access
