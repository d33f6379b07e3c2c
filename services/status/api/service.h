#pragma once

#include <memory>

#include "libs/common/access/guard.h"
#include "services/status/api/forwarder.h"
#include "services/status/controllers/cluster_operators.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace chandler::status {

// StatusService. The references must outlive it.
std::unique_ptr<grpc::Service> MakeService(ClusterOperators& operators, const controller::Leader& leader,
                                           const access::Guard& guard, Dialer dial);

}  // namespace chandler::status
