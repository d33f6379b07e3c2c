#pragma once

#include <map>
#include <stop_token>
#include <string>

#include <absl/synchronization/mutex.h>

#include "libs/common/base/status.h"
#include "libs/common/kube/names.h"

namespace chandler::kube {

class Connection;

// Where a kind is served.
struct Resource {
  Gvk gvk;  // With its version.
  std::string plural;
  bool namespaced = false;

  // "/api/v1" or "/apis/GROUP/VERSION".
  std::string Root() const;
};

// Asks the API server about one group at a time, so a broken group harms no other and a cluster's
// hundreds of groups cost nothing. Remembers hits and never misses. Thread-safe.
class Discovery {
 public:
  explicit Discovery(Connection& connection) : connection_(connection) {}

  // Unimplemented if the server has no such kind; any other error means that it could not tell.
  absl::StatusOr<Resource> Find(const Gvk& gvk, const std::stop_token& stop = {}) ABSL_LOCKS_EXCLUDED(mutex_);

  // For when the server no longer answers where it said it would.
  void Forget(const Gvk& gvk) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  std::optional<Resource> Known(const Gvk& gvk) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status LearnVersion(const Gvk& gvk, const std::stop_token& stop) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status LearnPreferred(const Gvk& gvk, const std::stop_token& stop) ABSL_LOCKS_EXCLUDED(mutex_);

  Connection& connection_;
  absl::Mutex mutex_;
  std::map<Gvk, Resource> resources_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::kube
