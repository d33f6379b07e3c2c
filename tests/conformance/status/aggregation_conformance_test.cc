#include <absl/time/clock.h>

#include "services/status/aggregate/aggregate.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/paths.h"

namespace chandler::aggregate {
namespace {

std::vector<std::string> WithoutTimes(const conditions::Conditions& conditions) {
  std::vector<std::string> lines;
  for (const conditions::Condition& c : conditions) {
    lines.push_back(fmt::format("{} | {} | {} | {}", c.type, ToText(c.status), c.reason, c.message));
  }
  return lines;
}

TEST(AggregationConformanceTest, GivesTheRecordedConditions) {
  SKIP_WITHOUT_SHARED();
  int compared = 0;
  for (const json::Value& c : test::ConformanceCases("aggregation")) {
    SCOPED_TRACE(json::Text(c, "id"));
    const json::Value& expected = json::At(c, json::At(c, "differs").is_null() ? "expect" : "chandler");
    if (expected.is_null()) continue;  // The answer is left open.

    Settings settings = {.available_message = "Cluster API Operator is available",
                         .unsupported_platform = json::Flag(c, "input.unsupportedPlatform"),
                         .unsupported_message = "Cluster API is not yet implemented on this platform"};
    for (const std::string& name : json::Texts(c, "input.controllers")) settings.reporters.push_back({name});
    const Verdict verdict = Aggregate(settings, StoredFromJson(json::At(c, "input")), absl::Now());
    EXPECT_THAT(WithoutTimes(verdict.status.conditions),
                testing::UnorderedElementsAreArray(WithoutTimes(StoredFromJson(expected).conditions)));
    ++compared;
  }
  EXPECT_GT(compared, 0);
  std::cout << compared << " cases compared\n";
}

}  // namespace
}  // namespace chandler::aggregate
