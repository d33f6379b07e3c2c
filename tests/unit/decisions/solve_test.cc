#include "services/resolver/solve/solve.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "tests/unit/decisions/sample_dependencies.h"

namespace chandler::solve {
namespace {

using sample::Constraint;
using sample::Line;
using sample::Needs;
using sample::NeedsApi;
using sample::Provides;
using testing::HasSubstr;

Question Requesting(const std::vector<std::string>& packages) {
  Question question;
  for (const std::string& package : packages) question.requests.push_back({.package = package});
  return question;
}

// The picks in their order, or else what went wrong.
std::string Solved(const Question& question, const select::CatalogList& catalogs) {
  const absl::StatusOr<Answer> answer = Solve(question, catalogs);
  if (!answer.ok()) return std::string(Message(answer.status()));
  if (answer->outcome.conflict) return Explain(*answer->outcome.conflict);
  std::vector<std::string_view> names;
  for (const Pick& pick : answer->outcome.picks) names.push_back(pick.option.bundle->name);
  return fmt::format("{}", fmt::join(names, " "));
}

TEST(SolveTest, NamesTheCauseFirstAndLeavesOutRequestsThatPlayNoPart) {
  const auto catalogs =
      sample::Main(Line("a", {Provides("Db")}) + Line("b", {Provides("Db")}) + Line("other", {""}));
  EXPECT_EQ(Solved(Requesting({"other", "b", "a"}), catalogs),
            "Cannot install a and b together: both provide API Db (x.io/v1).\n"
            "- the request admits a 1.0.0\n"
            "- the request admits b 1.0.0\n"
            "- only one of a and b can be installed, since each provides API Db (x.io/v1)\n"
            "Do without one of these packages, or choose versions that do not share the API.");
}

TEST(SolveTest, ShowsBothChainsOfConflictingRangesAndTheVersionsOnOffer) {
  const auto catalogs = sample::Main(Line("a", {Needs("c", "<=2.0.0")}) + Line("b", {Needs("d")}) +
                                     Line("d", {Needs("c", ">=4.0.0")}) + Line("c", {"", "", "", ""}));
  EXPECT_EQ(Solved(Requesting({"a", "b"}), catalogs),
            "Cannot install a and b together: that would take two versions of c at once.\n"
            "- the request admits a 1.0.0\n"
            "  - a 1.0.0 needs package c <=2.0.0, met by c 2.0.0 or 1.0.0\n"
            "- the request admits b 1.0.0\n"
            "  - b 1.0.0 needs package d >=0.0.0, met by d 1.0.0\n"
            "    - d 1.0.0 needs package c >=4.0.0, met by c 4.0.0\n"
            "- only one version of c can be installed; the catalogs have c 4.0.0, 3.0.0, 2.0.0 and 1.0.0\n"
            "Choose versions or channels that agree on c, or drop one of the requests.");
}

TEST(SolveTest, MeetsOrExplainsEachKindOfRequirement) {
  const std::string db = "{package: {packageName: db, versionRange: '>=1.0.0'}}";
  const std::string queue = "{gvk: {group: x.io, version: v1, kind: Queue}}";
  std::string deep = db;
  for (int i = 0; i < kMaxConstraintDepth; ++i) deep = fmt::format("{{all: {{constraints: [{}]}}}}", deep);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {NeedsApi("Queue") + Needs("db", "<2.0.0"), "queue.v1.0.0 db.v1.0.0 app.v1.0.0"},
      {"{type: olm.label.required, value: {label: fast}}", "queue.v1.0.0 app.v1.0.0"},
      {Constraint("{any: {constraints: [" + queue + "," + db + "]}}"), "db.v2.0.0 app.v1.0.0"},
      {Constraint("{not: {constraints: [" + db + "]}}"), "app.v1.0.0"},
      {Constraint("{not: {constraints: [{package: {packageName: app, versionRange: 1.x}}]}}"),
       "needs not package app 1.x, which no requested or installed bundle meets"},
      {Constraint("{failureMessage: \"both\\e\", all: {constraints: [" + queue + "," + db + "]}}"),
       "which one bundle would have to meet alone, and none does; its authors say \"both\\"},
      {Constraint("{any: {constraints: [" + db + ", {cel: {rule: 'true'}}]}}"), "property with a cel rule"},
      {Constraint("{package: {packageName: db, versionRange: 1.x}, gvk: {}}"), "several tests"},
      {Constraint("{pakage: {}}"), "the unknown key \"pakage\""},
      {Constraint("{}"), "an empty constraint"},
      {Constraint(deep), "nested more than 32 deep"},
      {Constraint("{failureMessage: " + std::string(kMaxConstraintBytes, 'x') + "}"),
       "more than 131072 bytes"},
      {Needs("db", "^1"), "the invalid range \"^1\""},
      {Needs("db", ">=3.0.0"), "but the catalogs have only db 2.0.0 and 1.0.0"},
      {Needs("old"), "met only by old 1.0.0, which the catalog skips, deprecates"},
      {Needs("forked"), "met only by forked 2.0.0 or 1.0.0"},
      {NeedsApi("Nothing"), "API Nothing (x.io/v1), which no catalog offers"},
  };
  const std::string rest =
      Line("db", {"", ""}) + Line("old", {"{type: olm.deprecated, value: {}}"}) +
      Line("queue", {Provides("Queue") + "{type: olm.label, value: {label: fast}}"}) +
      sample::Bundle("forked", "1.0.0") + sample::Bundle("forked", "2.0.0") +
      sample::Channel("forked", "stable", "{name: forked.v1.0.0}, {name: forked.v2.0.0}");
  for (const auto& [properties, want] : cases) {
    const std::string got = Solved(Requesting({"app"}), sample::Main(Line("app", {properties}) + rest));
    EXPECT_TRUE(want.ends_with("app.v1.0.0") ? got == want : got.find(want) != std::string::npos)
        << want << "\n"
        << got;
  }
}

TEST(SolveTest, KeepsWideAndDeepConflictsWithinTenLines) {
  std::string content;
  std::vector<std::string> versions;
  for (int i = 0; i < 30; ++i) {
    content += Line(fmt::format("p{}", i), {Needs(fmt::format("p{}", i + 1))});
    versions.push_back(Needs(fmt::format("gone{}", i)));
  }
  const auto catalogs = sample::Main(content + Line("wide", versions));
  for (const auto& [package, cause] :
       {std::pair("p0", "p29 1.0.0 needs package p30"), {"wide", "wide 30.0.0 needs"}}) {
    const std::string text = Solved(Requesting({package}), catalogs);
    EXPECT_EQ(Split(text, '\n').size(), kMaxConflictLines) << text;
    EXPECT_THAT(std::string(Split(text, '\n').front()), HasSubstr(cause));
  }
}

TEST(SolveTest, StartsTheSatSolverOnlyAtADeadEndAndStopsItAtTheTimeLimit) {
  const auto catalogs =
      sample::Main(Line("plain", {""}) + Line("easy", {Needs("plain")}) + Line("hard", {"", Needs("gone")}));
  for (const char* package : {"plain", "easy", "hard"}) {
    Question question = Requesting({package});
    const bool is_hard = package == std::string_view("hard");
    EXPECT_EQ(Solve(question, catalogs)->outcome.used_sat, is_hard) << package;
    question.time_limit = absl::ZeroDuration();
    EXPECT_EQ(absl::IsDeadlineExceeded(Solve(question, catalogs).status()), is_hard) << package;
  }
}

TEST(SolveTest, WaitsForAnUnreadableCatalogOnlyIfItCouldChangeADependency) {
  const select::CatalogList catalogs(
      {{.name = "apps",
        .priority = 9,
        .snapshot = sample::Load(Line("near", {Needs("own")}) + Line("own", {""}) +
                                 Line("far", {Needs("db")}) + Line("lost", {Needs("gone")}))},
       {.name = "down", .priority = 5},
       {.name = "rest", .snapshot = sample::Load(Line("db", {""}))}});
  EXPECT_EQ(Solved(Requesting({"near"}), catalogs), "own.v1.0.0 near.v1.0.0");
  EXPECT_THAT(Solved(Requesting({"far"}), catalogs), HasSubstr("catalog \"down\" could change the choice"));
  EXPECT_THAT(Solved(Requesting({"lost"}), catalogs), HasSubstr("may be in catalog down"));
}

}  // namespace
}  // namespace chandler::solve
