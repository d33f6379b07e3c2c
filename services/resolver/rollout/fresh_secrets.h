#pragma once

#include <list>
#include <string>

#include <absl/synchronization/mutex.h>

namespace chandler::rollout {

// Holds content Secrets from their creation until their revision first reads them, which spares a request.
// They are immutable, so a uid says all. The oldest give way when there are too many. Thread-safe.
class FreshSecrets {
 public:
  void Keep(std::string uid, std::string json) ABSL_LOCKS_EXCLUDED(mutex_);

  // Empty if it is not here.
  std::string Take(std::string_view uid) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Entry {
    std::string uid;
    std::string json;
  };

  absl::Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace chandler::rollout
