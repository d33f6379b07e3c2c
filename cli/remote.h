#pragma once

#include <memory>

#include <google/protobuf/message.h>

#include "cli/command.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace chandler::cli {

inline const Option kServer = {
    .name = "--server", .value = "HOST:PORT", .help = "Ask this running resolver instead", .letter = 's'};
inline const Option kInsecure = {.name = "--insecure",
                                 .help = "Allow plaintext to a server that is not on loopback"};

// A connection to one of Chandler's services.
class Remote {
 public:
  // Connects to --server, or fails within seconds.
  static absl::StatusOr<Remote> Connect(const Invocation& invocation);

  // `method` is such as "/chandler.resolver.v1.ResolverService/Resolve".
  absl::Status Call(const std::string& method, const google::protobuf::Message& request,
                    google::protobuf::Message& response) const;

 private:
  std::string address_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace chandler::cli
