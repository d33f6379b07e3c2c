#pragma once

#include <memory>

#include <grpcpp/support/server_interceptor.h>

namespace chandler::server {

// Counts and times every call that reaches a handler.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MeasureCalls();

}  // namespace chandler::server
