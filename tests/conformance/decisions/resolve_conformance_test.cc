#include "services/resolver/select/deprecation.h"
#include "services/resolver/select/resolve.h"
#include "tests/conformance/decisions/comparison.h"
#include "tests/conformance/expectation.h"
#include "tests/support/base/matchers.h"

namespace chandler::select {
namespace {

std::optional<std::string> OptionalText(const json::Value& root, std::string_view path) {
  if (json::At(root, path).is_null()) return std::nullopt;
  return std::string(json::Text(root, path));
}

Request RequestOf(const json::Value& input) {
  Request request{.package = std::string(json::Text(input, "package")),
                  .range = std::string(json::Text(input, "version")),
                  .channels = json::Texts(input, "channels")};
  if (json::Text(input, "policy") == "SelfCertified") request.policy = Policy::kSelfCertified;
  if (const json::Value& installed = json::At(input, "installed"); !installed.is_null()) {
    request.installed = {std::string(json::Text(installed, "name")),
                         std::string(json::Text(installed, "version")), OptionalText(installed, "release")};
  }
  return request;
}

void CheckDecision(const json::Value& input, const json::Value& want) {
  const CatalogList catalogs(CatalogsOf(input));
  const Request request = RequestOf(input);
  const Decision decision = Resolve(request, catalogs);
  const std::string error = decision.failure ? Explain(request, *decision.failure) : "";
  if (const std::string_view wanted = json::Text(want, "error"); !wanted.empty()) {
    EXPECT_THAT(error, testing::StartsWith(std::string(FixedPart(wanted))));
    EXPECT_GT(error.size(), FixedPart(wanted).size()) << "no cause is given";
    return;
  }
  ASSERT_EQ(error, "");
  const catalog::Bundle& winner = *decision.winner();
  EXPECT_EQ(winner.name, json::Text(want, "bundle"));
  EXPECT_EQ(winner.version->text, json::Text(want, "version"));
  EXPECT_EQ(winner.version->release, OptionalText(want, "release"));
  EXPECT_EQ(winner.image, json::Text(want, "image"));
  EXPECT_EQ(decision.catalog->name, json::Text(want, "catalog"));
  for (const auto& [field, installed] : {std::pair("conditions", json::Text(input, "installed.name")),
                                         std::pair("conditions_after_install", winner.name)}) {
    EXPECT_THAT(DeprecationConditions(decision.package, request.channels, installed),
                testing::UnorderedElementsAreArray(conditions::FromJson(json::Items(want, field))))
        << field;
  }
}

TEST(ResolveConformanceTest, GivesTheRecordedBundlesConditionsAndErrors) {
  SKIP_WITHOUT_SHARED();
  const std::vector<json::Value> cases = test::ConformanceCases("resolve");
  ASSERT_FALSE(cases.empty());
  for (const json::Value& c : cases) {
    SCOPED_TRACE(json::Text(c, "id"));
    const json::Value& want = test::Expectation(c);
    if (!want.is_null()) CheckDecision(json::At(c, "input"), want);
  }
}

}  // namespace
}  // namespace chandler::select
