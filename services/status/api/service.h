#pragma once

#include <memory>

#include "services/status/api/forwarder.h"
#include "services/status/controllers/cluster_operators.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace chandler::status {

// StatusService. `operators` and `leader` must outlive it.
std::unique_ptr<grpc::Service> MakeService(ClusterOperators& operators, const controller::Leader& leader,
                                           Dialer dial);

}  // namespace chandler::status
