#include <gtest/gtest.h>

#include "services/resolver/version/catalog_range.h"
#include "services/resolver/version/range.h"
#include "tests/conformance/expectation.h"
#include "tests/support/base/paths.h"

namespace chandler::version {
namespace {

template <typename Dialect>
void CheckRange(const json::Value& input, const json::Value& want) {
  const absl::StatusOr<Dialect> range = Dialect::Parse(json::Text(input, "range"));
  ASSERT_EQ(range.ok(), json::At(want, "error").is_null()) << range.status();
  if (!range.ok()) return;
  std::vector<std::string> matching;
  for (const std::string& text : json::Texts(input, "versions")) {
    if (range->Contains(ParseWithRelease(text).value())) matching.push_back(text);
  }
  EXPECT_EQ(matching, json::Texts(want, "matching"));
}

TEST(RangesConformanceTest, BothDialectsGiveTheRecordedAnswers) {
  SKIP_WITHOUT_SHARED();
  const std::vector<json::Value> cases = test::ConformanceCases("version-ranges");
  ASSERT_FALSE(cases.empty());
  for (const json::Value& c : cases) {
    const json::Value& input = json::At(c, "input");
    const json::Value& want = test::Expectation(c);
    if (want.is_null()) continue;
    SCOPED_TRACE(fmt::format("{}: {}", json::Text(c, "id"), Quote(json::Text(input, "range"))));
    if (json::Text(input, "syntax") == "blang") {
      CheckRange<CatalogRange>(input, want);
    } else {
      CheckRange<Range>(input, want);
    }
  }
}

}  // namespace
}  // namespace chandler::version
