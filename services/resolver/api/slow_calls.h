#pragma once

#include <functional>
#include <stop_token>

#include <absl/synchronization/mutex.h>
#include <grpcpp/support/server_callback.h>

#include "libs/common/access/quota.h"

namespace chandler::api {

// Answers calls on a thread each, away from gRPC's own. Thread-safe.
class SlowCalls {
 public:
  // `stop` is requested when the caller gives up or the server shuts down.
  using Work = std::function<grpc::Status(const std::stop_token& stop)>;

  explicit SlowCalls(int limit) : limit_(limit), shares_(limit / 2, "such calls in progress") {}
  ~SlowCalls();  // Waits for the threads.

  // Never blocks. With `limit` calls in progress, or half as many of the caller's, it fails with
  // RESOURCE_EXHAUSTED.
  grpc::ServerUnaryReactor* Start(const std::string& caller, Work work) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const int limit_;
  access::Quota shares_;
  absl::Mutex mutex_;
  int running_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace chandler::api
