#include "cli/remote.h"

#include <cstdlib>

#include <arpa/inet.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <re2/re2.h>

#include "cli/login.h"
#include "cli/pods.h"
#include "cli/tunnel/tunnel.h"
#include "libs/common/base/files.h"
#include "libs/common/base/text.h"

namespace chandler::cli {
namespace {

constexpr std::chrono::seconds kConnectTimeout(3);
constexpr std::chrono::seconds kTunnelTimeout(10);  // The kubelet and the runtime take part.
constexpr std::chrono::minutes kCallTimeout(5);     // The server may have to pull a bundle.

bool IsLoopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

absl::Status CheckAddress(std::string_view source, const std::string& address, bool may_be_anywhere) {
  static const RE2 form(R"(([\w.-]+|\[[[:xdigit:]:.]+\]):(\d+))");
  std::string host;
  uint16_t port = 0;
  if (!RE2::FullMatch(address, form, &host, &port))
    return absl::InvalidArgumentError(fmt::format("{} {} is not HOST:PORT", source, Quote(address)));
  if (may_be_anywhere || IsLoopback(host)) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "{} is not on loopback; give --server-ca for TLS, or allow plaintext with --insecure", address));
}

}  // namespace

std::vector<Option> WithRemoteOptions(std::vector<Option> options) {
  options.insert(options.end(), {kServer, kServerCa, kInsecure, kChandlerNamespace});
  return WithClusterOptions(std::move(options));
}

absl::StatusOr<Remote> Remote::Connect(const Invocation& invocation, const ServiceName& service) {
  Remote remote;
  std::string_view source = kServer.name;
  remote.address_ = invocation.Get(kServer);
  if (!invocation.Has(kServer)) {
    remote.address_ = Variable(service.variable);
    if (remote.address_.empty() || PicksCluster(invocation) || invocation.Has(kChandlerNamespace))
      return ThroughCluster(invocation, service.component);
    source = service.variable;
  }
  const std::string ca_file = invocation.Has(kServerCa) || invocation.Has(kInsecure)
                                  ? invocation.Get(kServerCa)
                                  : Variable("CHANDLER_SERVER_CA");
  RETURN_IF_ERROR(CheckAddress(source, remote.address_, invocation.Has(kInsecure) || !ca_file.empty()));
  std::shared_ptr<grpc::ChannelCredentials> credentials = grpc::InsecureChannelCredentials();
  if (!ca_file.empty()) {
    const absl::StatusOr<std::string> authorities = ReadFile(ca_file);
    RETURN_IF_ERROR(BadInput(authorities.status()));
    ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
    ASSIGN_OR_RETURN(credentials, LoginOf(*client, *authorities));
  }
  // With the scheme spelt out, a host called "unix" stays a host.
  RETURN_IF_ERROR(remote.Dial("dns:///" + remote.address_, credentials, kConnectTimeout));
  return remote;
}

absl::StatusOr<Remote> Remote::ThroughCluster(const Invocation& invocation, std::string_view component) {
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  ASSIGN_OR_RETURN(const std::vector<PodPort> pods, FindPods(invocation, *client, component));
  ASSIGN_OR_RETURN(const auto credentials, invocation.Has(kInsecure) ? grpc::InsecureChannelCredentials()
                                                                     : LoginOf(*client, std::nullopt));
  absl::Status failure;
  for (const auto& [pod, port] : pods) {
    Remote remote;
    remote.address_ = fmt::format("pod {}/{}", pod.ns, pod.name);
    auto opened = tunnel::Tunnel::Open(*client, pod, port);
    if (!opened.ok()) {
      failure = absl::UnavailableError(fmt::format("cannot reach {}: {}", remote.address_, opened.status()));
      continue;
    }
    remote.tunnel_ = *std::move(opened);
    failure =
        remote.Dial("unix:" + http::Escape(remote.tunnel_->entrance().string()), credentials, kTunnelTimeout);
    if (failure.ok()) return remote;
  }
  return failure;
}

absl::Status Remote::Lost(std::string_view otherwise) const {
  const std::string reason = tunnel_ == nullptr ? "" : tunnel_->failure();
  return absl::UnavailableError(reason.empty() ? std::string(otherwise)
                                               : fmt::format("cannot reach {}: {}", address_, reason));
}

absl::Status Remote::Dial(const std::string& target,
                          const std::shared_ptr<grpc::ChannelCredentials>& credentials,
                          std::chrono::seconds timeout) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // A proxy in the environment is meant for registries.
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetMaxReceiveMessageSize(-1);
  channel_ = grpc::CreateCustomChannel(target, credentials, arguments);
  const auto deadline = std::chrono::system_clock::now() + timeout;
  for (auto state = channel_->GetState(true); state != GRPC_CHANNEL_READY; state = channel_->GetState(true)) {
    const bool failed = state == GRPC_CHANNEL_TRANSIENT_FAILURE;
    if (!failed && channel_->WaitForStateChange(state, deadline)) continue;
    return Lost(
        fmt::format("nothing answers gRPC at {}{}; check the address, that the service is running, and "
                    "whether it uses TLS with the CA of --server-ca",
                    address_, failed ? "" : fmt::format(" within {} seconds", timeout.count())));
  }
  return absl::OkStatus();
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
  if (status.error_code() == grpc::UNAVAILABLE) return Lost(status.error_message());
  if (status.error_code() == grpc::UNIMPLEMENTED) {
    return absl::UnimplementedError(fmt::format(
        "{} does not serve {}; it is another service, or an older release", address_, method.substr(1)));
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace chandler::cli
