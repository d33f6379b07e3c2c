#pragma once

#include <grpcpp/server_builder.h>

namespace chandler::server {

// Counts and times every call that reaches a handler.
void MeasureCalls(grpc::ServerBuilder& builder);

}  // namespace chandler::server
