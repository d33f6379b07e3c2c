#pragma once

#include <filesystem>
#include <string>

#include <absl/synchronization/mutex.h>
#include <absl/time/time.h>

namespace chandler::kube {

// A bearer token that may rotate on disk. A failed read keeps the old token. Thread-safe.
class Token {
 public:
  Token(std::string fixed, std::filesystem::path file) : file_(std::move(file)), value_(std::move(fixed)) {}

  std::string Get(absl::Time now) ABSL_LOCKS_EXCLUDED(mutex_);

  // Makes the next Get read the file, as after a 401.
  void Expire() ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const std::filesystem::path file_;
  absl::Mutex mutex_;
  std::string value_ ABSL_GUARDED_BY(mutex_);
  absl::Time read_at_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace chandler::kube
