#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "services/resolver/bundle/crd_upgrade.h"
#include "tests/conformance/bundle/expectation.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/paths.h"

namespace chandler::bundle {
namespace {

// `side` is "old" or "new".
json::Value CrdOf(const json::Value& input, const std::string& side) {
  if (json::At(input, side).is_object()) return json::At(input, side);
  const std::string_view name = json::Text(input, "crd");
  for (const auto& file : std::filesystem::directory_iterator(
           test::SharedPath(json::Text(input, side + "Bundle")) / "manifests")) {
    const std::string text = ReadFile(file).value();
    if (text.find(name) == std::string::npos) continue;
    for (const std::vector<json::Value> documents = json::ParseDocuments(text).value();
         const json::Value& document : documents) {
      if (json::Text(document, "kind") == "CustomResourceDefinition" &&
          json::Text(document, "metadata.name") == name)
        return document;
    }
  }
  return nullptr;
}

bool Describes(const CrdProblem& problem, const json::Value& finding) {
  const std::string check(json::Text(finding, "check"));
  const auto says = [&](std::string_view text) { return problem.message.find(text) != std::string::npos; };
  return problem.path == json::Text(finding, "path") && says(check + ": ") &&
         says(json::Text(finding, "version")) &&
         (check == "oneOf" || check == "unhandled" || says(json::Text(finding, "message")));
}

TEST(CrdUpgradeConformanceTest, AgreesWithEveryRecordedCase) {
  SKIP_WITHOUT_SHARED();
  const std::vector<json::Value> cases = test::ConformanceCases("crd-upgrade");
  ASSERT_FALSE(cases.empty());
  for (const json::Value& recorded : cases) {
    SCOPED_TRACE(json::Text(recorded, "id"));
    const json::Value& want = Expectation(recorded);
    if (want.is_null()) continue;
    const json::Value& input = json::At(recorded, "input");
    json::Value live = CrdOf(input, "old");
    if (const json::Value& stored = json::At(input, "storedVersions"); stored.is_array())
      json::Edit(live, "status")["storedVersions"] = stored;
    absl::StatusOr<std::vector<CrdProblem>> problems = FindCrdProblems(live, CrdOf(input, "new"));
    ASSERT_OK(problems);
    EXPECT_EQ(problems->empty(), json::Flag(want, "safe"));
    for (const json::Value& finding : json::Items(want, "findings")) {
      const auto found =
          std::ranges::find_if(*problems, [&](const CrdProblem& p) { return Describes(p, finding); });
      EXPECT_TRUE(found != problems->end()) << "missing: " << json::Serialize(finding);
      if (found != problems->end()) problems->erase(found);
    }
    for (const CrdProblem& problem : *problems) ADD_FAILURE() << "extra: " << problem.message;
  }
}

}  // namespace
}  // namespace chandler::bundle
