#include "tests/support/cluster/channel.h"

#include <grpcpp/create_channel.h>

#include "tests/support/cluster/cluster.h"

namespace chandler::test {

std::shared_ptr<grpc::Channel> ChannelTo(std::string_view service, grpc::ChannelArguments arguments,
                                         const std::string& token) {
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto credentials = grpc::CompositeChannelCredentials(
      grpc::SslCredentials({.pem_root_certs = ServiceTransport()->trusted_certificates}),
      grpc::AccessTokenCredentials(token.empty() ? AdminToken() : token));
  return grpc::CreateCustomChannel(AddressOf(service), credentials, arguments);
}

}  // namespace chandler::test
