#pragma once

#include <filesystem>
#include <map>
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
  using PemFiles = std::map<std::filesystem::path, std::string>;

  // The folder is read on every call. The system's roots can be hundreds of files, and are read this often.
  static constexpr absl::Duration kSystemRootsInterval = absl::Seconds(10);

  explicit Certificates(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // While the files are unusable, as in the middle of a rotation, gives the last good set. Fails only if
  // there has never been one.
  absl::StatusOr<std::shared_ptr<const Transports>> Current(absl::Time now) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  absl::Status Reload(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::filesystem::path folder_;
  absl::Mutex mutex_;
  std::shared_ptr<const Transports> transports_ ABSL_GUARDED_BY(mutex_);
  PemFiles files_ ABSL_GUARDED_BY(mutex_);  // What `transports_` were made from, like `roots_digest_`.
  std::string roots_digest_ ABSL_GUARDED_BY(mutex_);
  absl::Time roots_read_at_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace chandler::image
