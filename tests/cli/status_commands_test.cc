#include "cli/standing.h"
#include "tests/cli/harness.h"

namespace chandler::test {
namespace {

TEST(AggregateCommandTest, PrintsTheFourConditionsOfAFileAsUsersSaveIt) {
  const Finished run =
      Chandler({"aggregate", "-", "-r", "A"},
               "\xEF\xBB\xBF# saved\r\nkind: ClusterOperator\r\nstatus:\r\n  conditions:\r\n"
               "  - {type: AUpgradeable, status: 'False', reason: Old, message: \"a\\n\\e\"}\r\n");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_THAT(run.out, testing::ContainsRegex("Available +False +Uninitialized +A: initializing\n"));
  EXPECT_THAT(run.out, testing::ContainsRegex(R"(Upgradeable +False +A_Old +AUpgradeable: a
 +AUpgradeable: \\x1b)"));
}

TEST(AggregateCommandTest, BadInputExitsWithTwoAndSaysWhy) {
  struct Case {
    std::string reporter, input, reason;
  };
  const std::vector<Case> cases = {
      {"B", "", "expected one ClusterOperator"},
      {"B", "kind: Pod", "expected one ClusterOperator"},
      {"B", "status: {conditions: [{type: AAvailable, status: True}]}", "in quotes"},
      {"b c", "kind: ClusterOperator", "one CamelCase word"},
      {"A", "kind: ClusterOperator", "must be unique"},
  };
  for (const Case& c : cases) {
    const Finished run = Chandler({"aggregate", "-", "-r", "A", "-r", c.reporter}, c.input);
    EXPECT_EQ(run.exit_code, 2) << c.input;
    EXPECT_THAT(run.err, testing::HasSubstr(c.reason));
  }
  const Finished run = Chandler({"status", "--kubeconfig", Scratch().Path("none")});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, testing::HasSubstr("none"));
}

TEST(StandingTest, TheWorstConditionSpeaksForAnObject) {
  using enum cli::Level;
  struct Case {
    size_t kind;
    std::string conditions;  // TYPE:STATUS:REASON:GENERATION, with spaces between.
    cli::Level level;
    std::string line;
  };
  const std::vector<Case> cases = {
      {0, "", kNotice, "Pending "},
      {0, "Available:True:Ok:0", kHealthy, "Available Ok"},
      {0, "Available:True:Ok:0 Upgradeable:False:Old:0", kNotice, "NotUpgradeable Old"},
      {0, "Available:True:Ok:0 Progressing:True:P:0 Degraded:True:D:0", kUnhealthy, "Degraded D"},
      {1, "Serving:True:Available:2 Progressing:True:Retrying:2", kUnhealthy, "Retrying Retrying"},
      {1, "Serving:False:UserSpecifiedUnavailable:2", kNotice, "Disabled UserSpecifiedUnavailable"},
      {2, "Installed:True:Succeeded:2 Progressing:True:Succeeded:2", kHealthy, "Installed Succeeded"},
      {2, "Installed:True:Succeeded:1", kNotice, "Pending "},
      {2, "Installed:False:Absent:2 Progressing:True:RollingOut:2", kNotice, "Progressing RollingOut"},
      {2, "Installed:True:Succeeded:2 Progressing:False:InvalidConfiguration:2", kUnhealthy,
       "Blocked InvalidConfiguration"},
  };
  for (const Case& c : cases) {
    json::Value object;
    json::Edit(object, "metadata")["generation"] = 2;
    json::Array& list = json::Edit(object, "status")["conditions"].emplace_array();
    for (const std::string_view text : Split(c.conditions, ' ')) {
      if (text.empty()) continue;
      const std::vector<std::string_view> parts = Split(text, ':');
      list.emplace_back(json::Object{{"type", parts[0]},
                                     {"status", parts[1]},
                                     {"reason", parts[2]},
                                     {"observedGeneration", ParseInteger<int>(parts[3]).value_or(0)}});
    }
    const cli::Standing standing = cli::StandingOf(c.kind, object);
    EXPECT_EQ(standing.level, c.level) << c.conditions;
    EXPECT_EQ(standing.state + " " + standing.reason, c.line);
  }
}

}  // namespace
}  // namespace chandler::test
