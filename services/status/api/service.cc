#include "services/status/api/service.h"

#include "chandler/status/v1/status.grpc.pb.h"
#include "libs/common/server/convert.h"
#include "services/status/aggregate/reasons.h"

namespace chandler::status {
namespace {

absl::StatusOr<reporter::Result> ResultOf(v1::Result result) {
  switch (result) {
    case v1::RESULT_SUCCESS:
      return reporter::Result::kSuccess;
    case v1::RESULT_PROGRESSING:
      return reporter::Result::kProgressing;
    case v1::RESULT_WAITING:
      return reporter::Result::kWaiting;
    case v1::RESULT_ERROR:
      return reporter::Result::kError;
    case v1::RESULT_NON_RETRYABLE_ERROR:
      return reporter::Result::kNonRetryableError;
    default:
      return absl::InvalidArgumentError("result must be set to a known value, such as RESULT_SUCCESS");
  }
}

absl::StatusOr<reporter::Health> HealthOf(const v1::ReportRequest& request) {
  reporter::Health health = {.message = request.message()};
  ASSIGN_OR_RETURN(health.result, ResultOf(request.result()));
  if (request.has_upgrade_block()) {
    if (!aggregate::IsCamelCaseWord(request.upgrade_block().reason())) {
      return absl::InvalidArgumentError("upgrade_block.reason must be one CamelCase word");
    }
    health.upgrade_block = {request.upgrade_block().reason(), request.upgrade_block().message()};
  }
  return health;
}

// Adds the conditions whose types are `prefix` and a top-level type.
void AddConditions(const aggregate::Stored& stored, std::string_view prefix,
                   google::protobuf::RepeatedPtrField<type::v1::Condition>& out) {
  for (const std::string_view type : aggregate::kTypes) {
    if (const conditions::Condition* condition = stored.Find(prefix, type))
      out.Add(server::ToProto(*condition));
  }
}

// The synchronous API, because both calls may wait for the API server and a callback must not.
class Service final : public v1::StatusService::Service {
 public:
  explicit Service(ClusterOperators& operators) : operators_(operators) {}

  grpc::Status Report(grpc::ServerContext* /*context*/, const v1::ReportRequest* request,
                      v1::ReportResponse* /*response*/) override {
    return server::ToGrpc(Store(*request));
  }

  grpc::Status GetStatus(grpc::ServerContext* /*context*/, const v1::GetStatusRequest* request,
                         v1::GetStatusResponse* response) override {
    return server::ToGrpc(Describe(*request, *response));
  }

 private:
  absl::StatusOr<ClusterOperator*> Find(std::string_view name) {
    return operators_.Find(name.empty() ? aggregate::kDefaultClusterOperator : name);
  }

  absl::Status Store(const v1::ReportRequest& request) {
    if (!aggregate::IsCamelCaseWord(request.reporter())) {
      return absl::InvalidArgumentError("reporter must be one CamelCase word");
    }
    ASSIGN_OR_RETURN(const reporter::Health health, HealthOf(request));
    ASSIGN_OR_RETURN(ClusterOperator* const target, Find(request.cluster_operator()));
    return operators_.Report(*target, request.reporter(), health, request.version());
  }

  absl::Status Describe(const v1::GetStatusRequest& request, v1::GetStatusResponse& response) {
    ASSIGN_OR_RETURN(ClusterOperator* const target, Find(request.cluster_operator()));
    ASSIGN_OR_RETURN(const aggregate::Stored stored, target->Read());
    AddConditions(stored, "", *response.mutable_conditions());
    for (const aggregate::ReporterSettings& reporter : target->settings().reporters) {
      v1::Reporter& entry = *response.add_reporters();
      entry.set_name(reporter.name);
      AddConditions(stored, reporter.name, *entry.mutable_conditions());
    }
    response.set_version(std::string(stored.OperatorVersion()));
    return absl::OkStatus();
  }

  ClusterOperators& operators_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(ClusterOperators& operators) {
  return std::make_unique<Service>(operators);
}

}  // namespace chandler::status
