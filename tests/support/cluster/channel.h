#pragma once

#include <memory>
#include <string_view>

#include <grpcpp/channel.h>
#include <grpcpp/support/channel_arguments.h>

namespace chandler::test {

// Connects to a service of the test cluster as its administrator, or as the bearer of `token`.
std::shared_ptr<grpc::Channel> ChannelTo(std::string_view service, grpc::ChannelArguments arguments = {},
                                         const std::string& token = "");

}  // namespace chandler::test
