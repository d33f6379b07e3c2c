#include "cli/remote.h"

#include <arpa/inet.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <re2/re2.h>

#include "libs/common/base/text.h"

namespace chandler::cli {
namespace {

constexpr std::chrono::seconds kConnectTimeout(3);
constexpr std::chrono::minutes kCallTimeout(5);  // The server may have to pull a bundle.

bool IsLoopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

absl::Status CheckAddress(const std::string& address, bool insecure) {
  static const RE2 form(R"(([\w.-]+|\[[[:xdigit:]:.]+\]):(\d+))");
  std::string host;
  uint16_t port = 0;
  if (!RE2::FullMatch(address, form, &host, &port))
    return absl::InvalidArgumentError(fmt::format("--server {} is not HOST:PORT", Quote(address)));
  if (insecure || IsLoopback(host)) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "{} is not on loopback, and calls travel as plaintext; forward its port, or allow that with --insecure",
      address));
}

}  // namespace

absl::StatusOr<Remote> Remote::Connect(const Invocation& invocation) {
  Remote remote;
  remote.address_ = invocation.Get(kServer);
  RETURN_IF_ERROR(CheckAddress(remote.address_, invocation.Has(kInsecure)));
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // A proxy in the environment is meant for registries.
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetMaxReceiveMessageSize(-1);
  // With the scheme spelt out, a host called "unix" stays a host.
  remote.channel_ =
      grpc::CreateCustomChannel("dns:///" + remote.address_, grpc::InsecureChannelCredentials(), arguments);
  const auto deadline = std::chrono::system_clock::now() + kConnectTimeout;
  for (auto state = remote.channel_->GetState(true); state != GRPC_CHANNEL_READY;
       state = remote.channel_->GetState(true)) {
    const bool failed = state == GRPC_CHANNEL_TRANSIENT_FAILURE;
    if (!failed && remote.channel_->WaitForStateChange(state, deadline)) continue;
    return absl::UnavailableError(fmt::format(
        "nothing answers gRPC at {}{}; check the address, and that the service is running", remote.address_,
        failed ? "" : fmt::format(" within {} seconds", kConnectTimeout.count())));
  }
  return remote;
}

absl::Status Remote::Call(const std::string& method, const google::protobuf::Message& request,
                          google::protobuf::Message& response) const {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
  grpc::TemplatedGenericStub<google::protobuf::Message, google::protobuf::Message> stub(channel_);
  const auto call = stub.PrepareUnaryCall(&context, method, request, &queue);
  grpc::Status status;
  call->StartCall();
  call->Finish(&response, &status, &status);
  void* tag = nullptr;
  bool finished = false;
  queue.Next(&tag, &finished);
  if (status.error_code() == grpc::UNIMPLEMENTED) {
    return absl::UnimplementedError(fmt::format(
        "{} does not serve {}; it is another service, or an older release", address_, method.substr(1)));
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace chandler::cli
