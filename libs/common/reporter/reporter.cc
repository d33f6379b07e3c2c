#include "libs/common/reporter/reporter.h"

#include <grpcpp/channel.h>
#include <spdlog/spdlog.h>

#include "chandler/status/v1/status.grpc.pb.h"
#include "libs/common/base/release.h"
#include "libs/common/base/text.h"
#include "libs/common/base/waiting.h"
#include "libs/common/reporter/schedule.h"

namespace chandler::reporter {
namespace {

namespace v1 = status::v1;

constexpr absl::Duration kProbeInterval = absl::Milliseconds(250);
// Long enough for a write to a busy API server, and short enough that a newer state is not held up for long.
constexpr std::chrono::seconds kCallTimeout{10};

v1::Result ToProto(Result result) {
  switch (result) {
    case Result::kSuccess:
      return v1::RESULT_SUCCESS;
    case Result::kProgressing:
      return v1::RESULT_PROGRESSING;
    case Result::kWaiting:
      return v1::RESULT_WAITING;
    case Result::kError:
      return v1::RESULT_ERROR;
    case Result::kNonRetryableError:
      return v1::RESULT_NON_RETRYABLE_ERROR;
  }
  return v1::RESULT_UNSPECIFIED;
}

// Protobuf refuses a whole message for one string that is not UTF-8, and error texts can hold any bytes.
std::string Sendable(const std::string& text) {
  return google::protobuf::internal::IsStructurallyValidUTF8(text) ? text : Quote(text);
}

grpc::Status Send(v1::StatusService::Stub& stub, v1::ReportRequest request, const Health& health,
                  const std::stop_token& stop) {
  request.set_result(ToProto(health.result));
  request.set_message(Sendable(health.message));
  if (health.upgrade_block) {
    request.mutable_upgrade_block()->set_reason(health.upgrade_block->reason);
    request.mutable_upgrade_block()->set_message(Sendable(health.upgrade_block->message));
  }
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
  const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
  v1::ReportResponse response;
  return stub.Report(&context, request, &response);
}

void KeepReporting(v1::StatusService::Stub& stub, const v1::ReportRequest& identity,
                   const Reporter::Probe& probe, const std::stop_token& stop) {
  // A service briefly lacks its peers whenever it or they restart. Saying so would make each restart a
  // change.
  constexpr absl::Duration kTroubleGrace = absl::Seconds(5);
  absl::Time last_untroubled = absl::Now();
  Schedule schedule;
  grpc::StatusCode last_code = grpc::StatusCode::OK;
  do {
    const std::optional<Health> health = probe();
    if (!health || health->result == Result::kSuccess) {
      last_untroubled = absl::Now();
    } else if (absl::Now() < last_untroubled + kTroubleGrace) {
      continue;
    }
    if (!schedule.Due(health, absl::Now())) continue;
    const grpc::Status sent = Send(stub, identity, *health, stop);
    schedule.Sent(*health, sent.ok(), absl::Now());
    if (std::exchange(last_code, sent.error_code()) == sent.error_code() || stop.stop_requested()) continue;
    if (sent.ok()) {
      spdlog::info("health reports reach the status service");
    } else {
      spdlog::warn("cannot report health, and will keep trying: {}", sent.error_message());
    }
  } while (SleepFor(kProbeInterval, stop));
}

}  // namespace

Reporter::Reporter(std::shared_ptr<grpc::Channel> channel, std::string cluster_operator, std::string name,
                   Probe probe) {
  v1::ReportRequest identity;
  identity.set_cluster_operator(std::move(cluster_operator));
  identity.set_reporter(std::move(name));
  identity.set_version(std::string(ReleaseVersion()));
  thread_ = std::jthread([stub = v1::StatusService::NewStub(std::move(channel)),
                          identity = std::move(identity), probe = std::move(probe)](
                             const std::stop_token& stop) { KeepReporting(*stub, identity, probe, stop); });
}

}  // namespace chandler::reporter
