#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <absl/synchronization/mutex.h>

#include "libs/common/base/status.h"

namespace grpc {
class Channel;
class ServerContext;
}  // namespace grpc

namespace chandler::status {

namespace v1 {
class ReportRequest;
}  // namespace v1

using Dialer = std::function<std::shared_ptr<grpc::Channel>(const std::string& address)>;

// Passes reports on to the replica that holds the Lease. Thread-safe.
class Forwarder {
 public:
  explicit Forwarder(Dialer dial) : dial_(std::move(dial)) {}

  // `holder` is the Lease's "HOSTNAME_ADDRESS". Gives the leader's answer, or Unavailable. A report travels
  // one hop at most, since replicas may disagree for a moment on who leads.
  absl::Status Report(std::string_view holder, const grpc::ServerContext& caller,
                      const v1::ReportRequest& request) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  std::shared_ptr<grpc::Channel> ChannelTo(const std::string& address) ABSL_LOCKS_EXCLUDED(mutex_);

  const Dialer dial_;
  absl::Mutex mutex_;
  std::string address_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<grpc::Channel> channel_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::status
