#pragma once

#include <memory>
#include <optional>
#include <string>

#include <grpcpp/security/credentials.h>

#include "libs/common/kube/client.h"

namespace chandler::cli {

// TLS to a service, which is shown the token or certificate that `client` shows the API server. Without
// `authorities` any server is trusted, which suits only a tunnel that the API server has opened to its pod.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> LoginOf(
    kube::Client& client, const std::optional<std::string>& authorities);

}  // namespace chandler::cli
