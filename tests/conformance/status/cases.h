#pragma once

#include <functional>
#include <iostream>

#include "services/status/aggregate/stored.h"
#include "tests/conformance/expectation.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/paths.h"

namespace chandler::test {

// The message of Available=True that a recorded case expects.
inline std::string AvailableMessageOf(const json::Value& input) {
  return json::Flag(input, "unsupportedPlatform") ? "Cluster API is not yet implemented on this platform"
                                                  : "Cluster API Operator is available";
}

// Compares each case of aggregation.jsonl with what `answer` gives for its input; nullopt skips the case.
inline void CheckAggregationCases(
    const std::function<std::optional<conditions::Conditions>(const json::Value&)>& answer) {
  const auto without_times = [](const conditions::Conditions& conditions) {
    std::vector<std::string> lines;
    for (const conditions::Condition& c : conditions) {
      lines.push_back(fmt::format("{} | {} | {} | {}", c.type, ToText(c.status), c.reason, c.message));
    }
    return lines;
  };
  int compared = 0;
  for (const json::Value& c : ConformanceCases("aggregation")) {
    SCOPED_TRACE(json::Text(c, "id"));
    const json::Value& expected = test::Expectation(c);
    if (expected.is_null()) continue;  // The answer is left open.
    const std::optional<conditions::Conditions> given = answer(json::At(c, "input"));
    if (!given) continue;
    EXPECT_THAT(without_times(*given), testing::UnorderedElementsAreArray(
                                           without_times(aggregate::StoredFromJson(expected).conditions)));
    ++compared;
  }
  EXPECT_GT(compared, 0);
  std::cout << compared << " cases compared\n";
}

}  // namespace chandler::test
