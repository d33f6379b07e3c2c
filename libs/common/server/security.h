#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "libs/common/access/guard.h"
#include "libs/common/server/tls.h"

namespace grpc {
class ChannelCredentials;
}  // namespace grpc

namespace chandler::server {

// How a service meets its callers and its peers.
struct Security {
  // Call it once. InvalidArgument names the flag or file at fault.
  static absl::StatusOr<Security> FromFlags(const kube::Config& config, std::vector<access::Rule> rules);

  std::optional<ServingPair> pair;  // Nullopt with --insecure.
  std::unique_ptr<access::Guard> guard;
  std::shared_ptr<grpc::ChannelCredentials> peers;
};

}  // namespace chandler::server
