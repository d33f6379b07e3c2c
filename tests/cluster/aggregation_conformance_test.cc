#include "chandler/status/v1/status.grpc.pb.h"
#include "libs/common/server/convert.h"
#include "tests/conformance/status/cases.h"
#include "tests/support/cluster/channel.h"
#include "tests/support/cluster/cluster.h"

namespace chandler::test {
namespace {

TEST(AggregationConformanceTest, TheRpcGivesTheRecordedConditions) {
  SKIP_WITHOUT_SHARED();
  const auto stub = status::v1::StatusService::NewStub(ChannelTo("status"));
  CheckAggregationCases([&](const json::Value& input) {
    status::v1::AggregateRequest request;
    for (const std::string& name : json::Texts(input, "controllers")) request.add_reporters(name);
    for (const conditions::Condition& condition : aggregate::StoredFromJson(input).conditions) {
      *request.add_conditions() = server::ToProto(condition);
    }
    request.set_unsupported_platform(json::Flag(input, "unsupportedPlatform"));
    request.set_available_message(AvailableMessageOf(input));
    grpc::ClientContext context;
    status::v1::AggregateResponse response;
    EXPECT_OK(server::FromGrpc(stub->Aggregate(&context, request, &response)));
    conditions::Conditions answer;
    for (const type::v1::Condition& c : response.conditions()) {
      answer.push_back({c.type(), conditions::ToTruth(c.status()), c.reason(), c.message()});
    }
    return answer;
  });
}

}  // namespace
}  // namespace chandler::test
