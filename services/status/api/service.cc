#include "services/status/api/service.h"

#include <absl/time/clock.h>

#include "chandler/status/v1/status.grpc.pb.h"
#include "libs/common/server/convert.h"
#include "libs/common/server/following_stream.h"
#include "libs/rpc_rights/table.h"
#include "services/status/aggregate/reasons.h"

namespace chandler::status {
namespace {

constexpr int kMaxRelatedObjects = 100;
constexpr size_t kMaxRelatedFieldBytes = 253;
constexpr int kMaxAdHocReporters = 1000;
constexpr int kMaxAdHocConditions = 10'000;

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

absl::StatusOr<aggregate::Hearing::Contact> ContactOf(const v1::ReportRequest& request) {
  if (request.related_objects_size() > kMaxRelatedObjects) {
    return absl::InvalidArgumentError(
        fmt::format("related_objects has more than {} entries", kMaxRelatedObjects));
  }
  aggregate::Hearing::Contact contact = {.version = request.version()};
  for (const v1::RelatedObject& entry : request.related_objects()) {
    const size_t longest = std::max(
        {entry.namespace_().size(), entry.group().size(), entry.resource().size(), entry.name().size()});
    if (entry.resource().empty() || longest > kMaxRelatedFieldBytes) {
      return absl::InvalidArgumentError(
          fmt::format("related_objects[{}] needs a resource, and fields of at most {} bytes",
                      contact.related_objects.size(), kMaxRelatedFieldBytes));
    }
    contact.related_objects.push_back({entry.namespace_(), entry.group(), entry.resource(), entry.name()});
  }
  return contact;
}

// Adds the conditions whose types are `prefix` and a top-level type.
void AddConditions(const aggregate::Stored& stored, std::string_view prefix,
                   google::protobuf::RepeatedPtrField<type::v1::Condition>& out) {
  for (const std::string_view type : aggregate::kTypes) {
    if (const conditions::Condition* condition = stored.Find(prefix, type))
      out.Add(server::ToProto(*condition));
  }
}

absl::Status AggregateAdHoc(const v1::AggregateRequest& request, v1::AggregateResponse& response) {
  if (request.reporters_size() > kMaxAdHocReporters || request.conditions_size() > kMaxAdHocConditions) {
    return absl::InvalidArgumentError(
        fmt::format("give at most {} reporters and {} conditions", kMaxAdHocReporters, kMaxAdHocConditions));
  }
  ASSIGN_OR_RETURN(aggregate::Settings settings,
                   aggregate::AdHocSettings(request.cluster_operator(),
                                            {request.reporters().begin(), request.reporters().end()}));
  settings.unsupported_platform = request.unsupported_platform();
  if (!request.available_message().empty()) {
    settings.available_message = settings.unsupported_message = request.available_message();
  }
  aggregate::Stored stored;
  for (const type::v1::Condition& given : request.conditions()) {
    stored.conditions.push_back(
        {given.type(), conditions::ToTruth(given.status()), given.reason(), given.message()});
    if (given.has_last_transition_time()) {
      stored.conditions.back().last_transition =
          absl::FromUnixSeconds(given.last_transition_time().seconds());
    }
  }
  AddConditions(aggregate::Aggregate(settings, stored, absl::Now()).status, "",
                *response.mutable_conditions());
  return absl::OkStatus();
}

absl::Status Describe(const absl::StatusOr<ClusterOperator*>& found, v1::GetStatusResponse& response) {
  ASSIGN_OR_RETURN(ClusterOperator* const target, found);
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

class StatusSource final : public server::StreamSource<v1::WatchStatusResponse> {
 public:
  explicit StatusSource(absl::StatusOr<ClusterOperator*> target) : target_(std::move(target)) {}

  absl::StatusOr<Subscription> Open(std::function<void()> wake) override {
    RETURN_IF_ERROR(target_);
    return (*target_)->changes().Add(std::move(wake));
  }

  absl::StatusOr<bool> Next(v1::WatchStatusResponse& response) override {
    RETURN_IF_ERROR(Describe(target_, *response.mutable_status()));
    const std::string bytes = response.SerializeAsString();
    return std::exchange(sent_, bytes) != bytes;
  }

 private:
  const absl::StatusOr<ClusterOperator*> target_;
  std::string sent_;
};

// Unary calls use the synchronous API, because they may wait for the API server and a callback must not.
class Service final : public v1::StatusService::WithCallbackMethod_WatchStatus<v1::StatusService::Service> {
 public:
  Service(ClusterOperators& operators, const controller::Leader& leader, const access::Guard& guard,
          Dialer dial)
      : operators_(operators), leader_(leader), guard_(guard), forwarder_(std::move(dial)) {}

  grpc::Status Report(grpc::ServerContext* context, const v1::ReportRequest* request,
                      v1::ReportResponse* /*response*/) override {
    if (const absl::Status refusal = Require(*context, rpc_rights::kReport.On(request->reporter()));
        !refusal.ok())
      return server::ToGrpc(refusal);
    if (leader_.leading()) return server::ToGrpc(Store(*request));
    return server::ToGrpc(forwarder_.Report(leader_.holder(), *context, *request));
  }

  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* request,
                         v1::GetStatusResponse* response) override {
    const absl::Status refusal =
        Require(*context, rpc_rights::kGetStatus.On(OrDefault(request->cluster_operator())));
    return server::ToGrpc(refusal.ok() ? Describe(Find(request->cluster_operator()), *response) : refusal);
  }

  grpc::ServerWriteReactor<v1::WatchStatusResponse>* WatchStatus(
      grpc::CallbackServerContext* context, const v1::WatchStatusRequest* request) override {
    const std::string_view name = OrDefault(request->cluster_operator());
    return new server::FollowingStream<v1::WatchStatusResponse>(
        std::make_unique<StatusSource>(Find(name)), senders_, guard_, access::Credential::Of(*context),
        [right = rpc_rights::kWatchStatus.On(name)] { return std::vector{right}; });
  }

  grpc::Status Aggregate(grpc::ServerContext* /*context*/, const v1::AggregateRequest* request,
                         v1::AggregateResponse* response) override {
    return server::ToGrpc(AggregateAdHoc(*request, *response));
  }

 private:
  static std::string_view OrDefault(std::string_view name) {
    return name.empty() ? aggregate::kDefaultClusterOperator : name;
  }

  absl::StatusOr<ClusterOperator*> Find(std::string_view name) { return operators_.Find(OrDefault(name)); }

  absl::Status Require(const grpc::ServerContext& context, const access::Right& right) const {
    return guard_.Require(access::Credential::Of(context), right).status();
  }

  absl::Status Store(const v1::ReportRequest& request) {
    if (!aggregate::IsCamelCaseWord(request.reporter())) {
      return absl::InvalidArgumentError("reporter must be one CamelCase word");
    }
    ASSIGN_OR_RETURN(const reporter::Health health, HealthOf(request));
    ASSIGN_OR_RETURN(aggregate::Hearing::Contact contact, ContactOf(request));
    ASSIGN_OR_RETURN(ClusterOperator* const target, Find(request.cluster_operator()));
    return operators_.Report(*target, request.reporter(), health, std::move(contact));
  }

  ClusterOperators& operators_;
  const controller::Leader& leader_;
  const access::Guard& guard_;
  Forwarder forwarder_;
  access::Lane senders_{2, 10'000};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(ClusterOperators& operators, const controller::Leader& leader,
                                           const access::Guard& guard, Dialer dial) {
  return std::make_unique<Service>(operators, leader, guard, std::move(dial));
}

}  // namespace chandler::status
