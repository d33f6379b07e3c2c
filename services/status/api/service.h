#pragma once

#include <memory>

#include "services/status/controllers/cluster_operators.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace chandler::status {

// StatusService. `operators` must outlive it.
std::unique_ptr<grpc::Service> MakeService(ClusterOperators& operators);

}  // namespace chandler::status
