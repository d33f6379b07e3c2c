#pragma once

#include <grpcpp/support/status.h>

#include "chandler/type/v1/condition.pb.h"
#include "libs/common/base/status.h"
#include "libs/common/conditions/condition.h"

// Between our types and gRPC's.
namespace chandler::server {

inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

inline type::v1::Condition ToProto(const conditions::Condition& condition) {
  type::v1::Condition proto;
  proto.set_type(condition.type);
  proto.set_status(std::string(conditions::ToText(condition.status)));
  proto.set_reason(condition.reason);
  proto.set_message(condition.message);
  if (condition.last_transition) {
    proto.mutable_last_transition_time()->set_seconds(absl::ToUnixSeconds(*condition.last_transition));
  }
  return proto;
}

}  // namespace chandler::server
