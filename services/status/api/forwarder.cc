#include "services/status/api/forwarder.h"

#include <grpcpp/channel.h>

#include "chandler/status/v1/status.grpc.pb.h"
#include "libs/common/server/convert.h"

namespace chandler::status {
namespace {

constexpr char kForwardedKey[] = "chandler-forwarded";
constexpr std::chrono::seconds kForwardTimeout{10};  // Or the caller's deadline, if that is sooner.

// A replica that listens on every interface is reached by its host's name. Empty if `holder` has no address.
std::string AddressOfHolder(std::string_view holder) {
  const size_t split = holder.rfind('_');
  if (split == std::string_view::npos) return "";
  const std::string_view address = holder.substr(split + 1);
  if (!address.starts_with("0.0.0.0:") && !address.starts_with("[::]:")) return std::string(address);
  return fmt::format("{}{}", holder.substr(0, split), address.substr(address.rfind(':')));
}

}  // namespace

absl::Status Forwarder::Report(std::string_view holder, const grpc::ServerContext& caller,
                               const v1::ReportRequest& request) {
  const std::string address = AddressOfHolder(holder);
  if (address.empty() || caller.client_metadata().contains(kForwardedKey)) {
    return absl::UnavailableError("no replica is known to hold the Lease");
  }
  const std::unique_ptr<grpc::ClientContext> context = grpc::ClientContext::FromServerContext(caller);
  context->set_deadline(std::chrono::system_clock::now() + kForwardTimeout);
  context->AddMetadata(kForwardedKey, "true");
  v1::ReportResponse response;
  absl::Status answer = server::FromGrpc(
      v1::StatusService::NewStub(ChannelTo(address))->Report(context.get(), request, &response));
  if (answer.ok() || absl::IsInvalidArgument(answer) || absl::IsNotFound(answer)) return answer;
  return absl::UnavailableError(fmt::format("the leader at {}: {}", address, answer));
}

std::shared_ptr<grpc::Channel> Forwarder::ChannelTo(const std::string& address) {
  const absl::MutexLock lock(&mutex_);
  // With the scheme spelt out, a host called "unix" stays a host.
  if (std::exchange(address_, address) != address) channel_ = dial_("dns:///" + address);
  return channel_;
}

}  // namespace chandler::status
