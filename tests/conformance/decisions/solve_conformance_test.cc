#include <algorithm>

#include "services/resolver/solve/solve.h"
#include "tests/conformance/decisions/comparison.h"
#include "tests/conformance/expectation.h"
#include "tests/support/base/matchers.h"

namespace chandler::solve {
namespace {

Question QuestionOf(const json::Value& input) {
  Question question;
  for (const json::Value& one : json::Items(input, "requests")) {
    select::Request& request = question.requests.emplace_back();
    request.package = json::Text(one, "package");
    if (const std::string_view channel = json::Text(one, "channel"); !channel.empty())
      request.channels.emplace_back(channel);
    std::string_view pin = json::Text(one, "catalog");
    if (pin.empty()) pin = json::Text(json::Items(input, "catalogs").front(), "name");
    request.selector = selector::Selector::Parse(fmt::format("{}={}", select::kCatalogNameLabel, pin));
  }
  for (const json::Value& one : json::Items(input, "installed")) {
    const std::string name(json::Text(one, "name"));
    question.installed.push_back({name, select::VersionInName(name)});
  }
  return question;
}

void CheckSolution(const Question& question, const select::CatalogList& catalogs, const json::Value& want) {
  const absl::StatusOr<Answer> answer = Solve(question, catalogs);
  ASSERT_TRUE(answer.ok()) << answer.status();
  const std::optional<Conflict>& conflict = answer->outcome.conflict;
  ASSERT_EQ(answer->refusal || conflict, json::Flag(want, "unsatisfiable"))
      << (conflict ? Explain(*conflict) : "");
  std::vector<std::string> names;
  TextMap from;
  for (const Pick& pick : answer->outcome.picks) {
    if (pick.option.catalog != nullptr)
      from[names.emplace_back(pick.option.bundle->name)] = pick.option.catalog->name;
  }
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(json::Texts(want, "bundles")));
  EXPECT_THAT(from, testing::IsSupersetOf(json::TextMembers(want, "from")));
}

TEST(SolveConformanceTest, GivesTheRecordedBundlesWhateverTheOrderOfRequests) {
  SKIP_WITHOUT_SHARED();
  const std::vector<json::Value> cases = test::ConformanceCases("dependencies");
  ASSERT_FALSE(cases.empty());
  for (const json::Value& c : cases) {
    SCOPED_TRACE(json::Text(c, "id"));
    const json::Value& want = test::Expectation(c);
    if (want.is_null()) continue;
    const select::CatalogList catalogs(select::CatalogsOf(json::At(c, "input")));
    Question question = QuestionOf(json::At(c, "input"));
    CheckSolution(question, catalogs, want);
    if (question.requests.size() == 1) continue;
    std::ranges::reverse(question.requests);
    CheckSolution(question, catalogs, want);
  }
}

TEST(SolveConformanceTest, SolvesOrBrieflyExplainsEveryPackageOfARealCatalog) {
  SKIP_WITHOUT_SHARED();
  const select::CatalogList catalogs(select::CatalogsOf(
      json::Parse(R"({"catalogs": [{"name": "wide", "path": "corpus/catalogs/community-wide"}]})").value()));
  const std::span<const catalog::Package> packages = catalogs.catalogs().front().snapshot->packages();
  ASSERT_EQ(packages.size(), 332);
  int explained = 0;
  for (const catalog::Package& package : packages) {
    SCOPED_TRACE(package.name);
    const Answer answer = Solve({.requests = {{.package = std::string(package.name)}}}, catalogs).value();
    ASSERT_FALSE(answer.refusal);
    if (!answer.outcome.conflict) {
      EXPECT_EQ(answer.outcome.picks.back().option.bundle->package, package.name);
      EXPECT_FALSE(answer.outcome.used_sat && package.bundles.front().DependencyType().empty());
      continue;
    }
    ++explained;
    const std::string text = Explain(*answer.outcome.conflict);
    EXPECT_THAT(text, testing::StartsWith(fmt::format("Cannot install {}: ", package.name)));
    EXPECT_LE(Split(text, '\n').size(), 10) << text;
  }
  EXPECT_GT(explained, 0);
}

}  // namespace
}  // namespace chandler::solve
