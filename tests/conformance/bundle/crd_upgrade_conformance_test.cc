#include "tests/conformance/bundle/comparison.h"
#include "tests/conformance/expectation.h"

namespace chandler::bundle {
namespace {

TEST(CrdUpgradeConformanceTest, AgreesWithEveryRecordedCase) {
  SKIP_WITHOUT_SHARED();
  const std::vector<json::Value> cases = test::ConformanceCases("crd-upgrade");
  ASSERT_FALSE(cases.empty());
  for (const json::Value& recorded : cases) {
    SCOPED_TRACE(json::Text(recorded, "id"));
    const json::Value& want = test::Expectation(recorded);
    if (want.is_null()) continue;
    const json::Value& input = json::At(recorded, "input");
    const auto problems = FindCrdProblems(OldCrd(input), WrittenCrd(input, "new"));
    ASSERT_OK(problems);
    ExpectProblems(*problems, want);
  }
}

}  // namespace
}  // namespace chandler::bundle
