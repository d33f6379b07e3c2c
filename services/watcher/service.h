#pragma once

#include <memory>

#include "libs/common/access/guard.h"
#include "services/watcher/feeds.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace chandler::watcher {

// The references must outlive the service.
struct Sources {
  Feeds& feeds;
  std::shared_ptr<kube::Client> client;  // The feeds' own. The guard's last check may outlive them.
  const access::Guard& guard;
};

std::unique_ptr<grpc::Service> MakeService(Sources sources);

}  // namespace chandler::watcher
