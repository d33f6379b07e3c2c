#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "libs/common/reporter/health.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace chandler::reporter {

// Keeps the status service told of one component's health, from a thread of its own, so that nothing
// else ever waits for that service. A change is sent at once, and any state again every 30 s.
// Anything but success must have lasted 5 s first.
class Reporter {
 public:
  // Is called about four times a second, on the reporter's thread. Nullopt means that there is nothing to
  // say, as on a replica that is not the leader.
  using Probe = std::function<std::optional<Health>()>;

  // What `probe` refers to must outlive the Reporter. Destruction cancels a call in progress.
  Reporter(std::shared_ptr<grpc::Channel> channel, std::string cluster_operator, std::string name,
           Probe probe);

 private:
  std::jthread thread_;
};

}  // namespace chandler::reporter
