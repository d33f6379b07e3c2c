#pragma once

#include <filesystem>
#include <memory>

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/support/server_interceptor.h>

#include "libs/common/access/guard.h"
#include "libs/common/kube/token.h"
#include "libs/common/server/tls.h"

// All use of gRPC's security interfaces, some of which are experimental.
namespace chandler::server {

// TLS, and `guard` before every handler. The guard must outlive the server.
std::shared_ptr<grpc::ServerCredentials> GuardedCredentials(const ServingPair& pair,
                                                            const access::Guard& guard);

// Cancels a caller's excess streams to gRPC's own services, whose handlers cannot count them.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> LimitBuiltInStreams(
    const access::Guard& guard);

// Trusts the CAs that `authorities` holds at the time, and shows `token` with every call.
std::shared_ptr<grpc::ChannelCredentials> PeerCredentials(const std::filesystem::path& authorities,
                                                          std::shared_ptr<kube::Token> token);

}  // namespace chandler::server
