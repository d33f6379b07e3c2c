#pragma once

#include <functional>
#include <list>
#include <set>
#include <stop_token>

#include <absl/synchronization/mutex.h>
#include <grpcpp/support/server_callback.h>

#include "libs/common/access/quota.h"

namespace chandler::api {

// Answers calls on threads other than gRPC's, which exist only while there is work. A caller gets at most
// half of them, and calls that find none wait in the order of their arrival. Thread-safe.
class SlowCalls {
 public:
  // `stop` is requested when the caller gives up or the server shuts down.
  using Work = std::function<grpc::Status(const std::stop_token& stop)>;

  static constexpr size_t kMaxWaiting = 256;
  static constexpr size_t kMaxWaitingBytes = size_t{256} << 20;

  explicit SlowCalls(int threads) : max_threads_(threads) {}
  ~SlowCalls();  // Waits for the threads.

  // Never blocks. It fails with RESOURCE_EXHAUSTED if the call finds no room to wait, or its caller has half
  // of kMaxWaiting in progress.
  grpc::ServerUnaryReactor* Start(std::string caller, size_t request_bytes, Work work)
      ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  class Call;

  absl::Status Admit(Call& call) ABSL_LOCKS_EXCLUDED(mutex_);
  // Whether the call was still waiting.
  bool Withdraw(Call& call) ABSL_LOCKS_EXCLUDED(mutex_);
  // Runs `call`, and then any that may follow it.
  void Run(Call* call) ABSL_LOCKS_EXCLUDED(mutex_);
  bool HasShareLeft(const std::string& caller) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  const int max_threads_;
  access::Quota places_{kMaxWaiting / 2, "such calls in progress"};
  absl::Mutex mutex_;
  int threads_ ABSL_GUARDED_BY(mutex_) = 0;
  std::multiset<std::string> running_ ABSL_GUARDED_BY(mutex_);  // The callers that the threads work for.
  std::list<Call*> waiting_ ABSL_GUARDED_BY(mutex_);            // None of them could run now.
};

}  // namespace chandler::api
