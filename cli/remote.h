#pragma once

#include <chrono>
#include <memory>

#include <google/protobuf/message.h>

#include "cli/cluster.h"

namespace grpc {
class Channel;
class ChannelCredentials;
}  // namespace grpc

namespace chandler::tunnel {
class Tunnel;
}  // namespace chandler::tunnel

namespace chandler::cli {

inline const Option kServer = {
    .name = "--server", .value = "HOST:PORT", .help = "Ask the service at this address", .letter = 's'};
inline const Option kInsecure = {.name = "--insecure",
                                 .help = "Use plaintext to a pod, or to a server that is not on loopback"};

inline const Option kServerCa = {
    .name = "--server-ca",
    .value = "FILE",
    .help = "Use TLS to --server, trusting these CAs, and log in as the kubeconfig does",
    .takes_path = true};

// A command's own options, and then those that say how to reach a service.
std::vector<Option> WithRemoteOptions(std::vector<Option> options);

struct ServiceName {
  std::string_view component;  // In its Service's labels.
  const char* variable;        // May hold its address.
};
inline constexpr ServiceName kResolverService = {"resolver", "CHANDLER_RESOLVER"};
inline constexpr ServiceName kStatusService = {"status", "CHANDLER_STATUS"};

// A connection to one of Chandler's services.
class Remote {
 public:
  // Connects to --server; or to the address in the service's variable, unless the options pick a cluster;
  // or through the API server to a pod of the service. Fails within seconds, and never with exit code 1.
  static absl::StatusOr<Remote> Connect(const Invocation& invocation,
                                        const ServiceName& service = kResolverService);

  // `method` is such as "/chandler.resolver.v1.ResolverService/Resolve".
  absl::Status Call(const std::string& method, const google::protobuf::Message& request,
                    google::protobuf::Message& response) const;

 private:
  static absl::StatusOr<Remote> ThroughCluster(const Invocation& invocation, std::string_view component);

  // Every route ends here, with a target in gRPC's notation.
  absl::Status Dial(const std::string& target, const std::shared_ptr<grpc::ChannelCredentials>& credentials,
                    std::chrono::seconds timeout);
  // What to report for a connection that is lost: the tunnel's reason if it has one, or else `otherwise`.
  absl::Status Lost(std::string_view otherwise) const;

  std::string address_;                     // For messages.
  std::shared_ptr<tunnel::Tunnel> tunnel_;  // Null for a direct connection.
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace chandler::cli
