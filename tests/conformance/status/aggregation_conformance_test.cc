#include <absl/time/clock.h>

#include "services/status/aggregate/aggregate.h"
#include "tests/conformance/status/cases.h"
#include "tests/support/base/process.h"

namespace chandler::aggregate {
namespace {

TEST(AggregationConformanceTest, TheLibraryGivesTheRecordedConditions) {
  SKIP_WITHOUT_SHARED();
  test::CheckAggregationCases([](const json::Value& input) {
    Settings settings = AdHocSettings("", json::Texts(input, "controllers")).value();
    settings.unsupported_platform = json::Flag(input, "unsupportedPlatform");
    settings.available_message = settings.unsupported_message = test::AvailableMessageOf(input);
    return Aggregate(settings, StoredFromJson(input), absl::Now()).status.conditions;
  });
}

TEST(AggregationConformanceTest, TheCommandGivesTheRecordedConditions) {
  SKIP_WITHOUT_SHARED();
  test::CheckAggregationCases([](const json::Value& input) -> std::optional<conditions::Conditions> {
    if (json::Flag(input, "unsupportedPlatform") || json::Items(input, "controllers").empty())
      return std::nullopt;
    std::vector<std::string> arguments = {test::BuildDir() / "bin/chandler", "aggregate", "-", "-ojson"};
    for (const std::string& name : json::Texts(input, "controllers"))
      arguments.push_back("--reporter=" + name);
    json::Value object = json::Object{{"kind", "ClusterOperator"}, {"status", input}};
    json::Edit(object, "metadata")["name"] = "Cluster API Operator";  // For the message of Available=True.
    const test::Finished run = test::Run(arguments, json::Serialize(object));
    EXPECT_EQ(run.exit_code, 0) << run.err;
    return StoredFromJson(json::Parse(run.out).value_or(nullptr)).conditions;
  });
}

}  // namespace
}  // namespace chandler::aggregate
