#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include <absl/synchronization/mutex.h>

#include "libs/common/http/client.h"

namespace chandler::image {

// The system's roots and the certificates of one folder, which follow their files. Thread-safe.
class Certificates {
 public:
  // One for each client certificate, or a single one without.
  using Transports = std::vector<http::Transport>;

  explicit Certificates(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // While the files are unusable, as in the middle of a rotation, gives the last good set. Fails only if
  // there has never been one.
  absl::StatusOr<std::shared_ptr<const Transports>> Current() ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  absl::Status Reload() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::filesystem::path folder_;
  absl::Mutex mutex_;
  std::string fingerprint_ ABSL_GUARDED_BY(mutex_);  // Of the files behind `transports_`.
  std::shared_ptr<const Transports> transports_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::image
