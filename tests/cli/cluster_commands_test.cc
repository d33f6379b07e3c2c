#include "cli/history.h"
#include "cli/settle.h"
#include "tests/cli/harness.h"

namespace chandler::test {
namespace {

TEST(InstallCommandTest, ADryRunPrintsCleanManifestsWithoutACluster) {
  EXPECT_EQ(Chandler({"install", "db", "-n", "data", "--dry-run", "-o", "yaml"}).out,
            R"(apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata:
  name: db
spec:
  namespace: data
  source:
    sourceType: Catalog
    catalog:
      packageName: db
)");
  const Arguments everything = {"install",
                                "db",
                                "-n",
                                "data",
                                "--dry-run",
                                "--create-namespace",
                                "--name=mine",
                                "--version=1.0",
                                "--channel=a",
                                "--channel=b",
                                "-c",
                                "main",
                                "-l",
                                "tier=gold",
                                "--service-account=sa",
                                "--policy=SelfCertified",
                                "--approval=manual",
                                "--install-dependencies",
                                "--config",
                                "-"};
  const std::string config = "\xEF\xBB\xBF# mine\r\nwatchNamespace: apps\r\n";
  const json::Value wanted = json::ParseDocument(R"(
- {apiVersion: v1, kind: Namespace, metadata: {name: data}}
- apiVersion: olm.operatorframework.io/v1
  kind: ClusterExtension
  metadata: {name: mine, annotations: {chandler.dev/approval: Manual, chandler.dev/dependencies: Install}}
  spec:
    namespace: data
    serviceAccount: {name: sa}
    config: {configType: Inline, inline: {watchNamespace: apps}}
    source:
      sourceType: Catalog
      catalog:
        packageName: db
        version: "1.0"
        channels: [a, b]
        upgradeConstraintPolicy: SelfCertified
        selector:
          matchLabels: {tier: gold}
          matchExpressions: [{key: olm.operatorframework.io/metadata.name, operator: In, values: [main]}])")
                                 .value();
  const std::vector<json::Value> documents = json::ParseDocuments(Chandler(everything, config).out).value();
  EXPECT_EQ(json::Array(documents.begin(), documents.end()), json::Items(wanted));
  EXPECT_EQ(json::At(json::Parse(Chandler(everything + Arguments{"-ojson"}, config).out).value(), "items"),
            wanted);
}

// At generation 2. Each condition is "STATUS REASON MESSAGE".
json::Value ExtensionWith(std::string_view annotations, std::string_view progressing,
                          std::string_view offer = "", int observed = 2) {
  const auto condition = [&](std::string_view type, std::string_view text) {
    const std::vector<std::string_view> words = Split(text, ' ');
    if (text.empty()) return std::string();
    return fmt::format("{{type: {}, status: '{}', reason: {}, message: '{}', observedGeneration: {}}},", type,
                       words[0], words[1], text.substr(words[0].size() + words[1].size() + 2), observed);
  };
  return json::ParseDocument(
             fmt::format("{{metadata: {{uid: u, generation: 2, annotations: {{{}}}}}, status: "
                         "{{install: {{bundle: {{version: 1.1.0}}}}, conditions: [{}{}]}}}}",
                         annotations, condition("Progressing", progressing),
                         condition("UpgradeAvailable", offer)))
      .value();
}

TEST(ProgressTest, AStatusCountsOnlyOnceItAnswersTheSpecAndTheAnnotations) {
  using enum cli::Progress::State;
  const std::string done = "True Succeeded ok";
  const std::string manual = "chandler.dev/approval: Manual";
  const std::string back = "chandler.dev/rollback-to: 1.0.0";
  const std::string waiting = "True AwaitingApproval 1.2.0 waits";
  const std::string refused = "False Blocked cannot roll back to 1.0.0: no";
  struct Case {
    std::string name;
    json::Value extension;
    cli::Progress::State fresh, unchanged;  // If the status came after our write, or was there at it.
  };
  const std::vector<Case> cases = {
      {"no status", ExtensionWith("", ""), kUnderWay, kUnderWay},
      {"settled", ExtensionWith("", done), kDone, kDone},
      {"an older spec", ExtensionWith("", done, "", 1), kUnderWay, kUnderWay},
      {"an older spec's failure", ExtensionWith("", "False Blocked no", "", 1), kUnderWay, kUnderWay},
      {"a failure", ExtensionWith(back, "False ProgressDeadlineExceeded late"), kFailed, kHeldUp},
      {"retrying", ExtensionWith("", "True Retrying no"), kHeldUp, kHeldUp},
      {"unapproved", ExtensionWith(manual, done, waiting), kDone, kDone},
      {"approved", ExtensionWith(manual + ", chandler.dev/approved-version: 1.2.0", done, waiting), kUnderWay,
       kUnderWay},
      {"made automatic", ExtensionWith("", done, waiting), kUnderWay, kUnderWay},
      {"rollback not seen", ExtensionWith(back, done), kUnderWay, kUnderWay},
      {"rolled back", ExtensionWith("chandler.dev/rollback-to: 1.1.0", done), kDone, kDone},
      {"rollback ended", ExtensionWith("", done, "True RolledBack 1.2.0 waits"), kUnderWay, kUnderWay},
      {"rollback refused", ExtensionWith(back, refused), kFailed, kFailed},
      {"another refused", ExtensionWith("chandler.dev/rollback-to: 0.9.0", refused), kUnderWay, kUnderWay},
      {"refused one withdrawn", ExtensionWith("", refused), kUnderWay, kUnderWay},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(cli::ProgressOf(c.extension, ExtensionWith("", "")).state, c.fresh);
    EXPECT_EQ(cli::ProgressOf(c.extension, c.extension).state, c.unchanged);
  }
  EXPECT_EQ(cli::ProgressOf(ExtensionWith("", done), json::Object()).text, "it has been deleted");
}

TEST(HistoryTest, ARollbackDefaultsToTheLastVersionThatWasGood) {
  const std::vector<std::pair<std::vector<cli::Release>, std::string>> cases = {
      {{}, ""},
      {{{1, "1", true}, {2, "1", true}}, ""},
      {{{1, "1", true}, {2, "2", true}, {3, "2", true}}, "1"},
      {{{1, "1", true}, {2, "2", false}, {3, "3", false}}, "1"},
      {{{1, "1", true}, {2, "2", true}, {3, "3", true}, {4, "2", true, "3"}}, "1"},
      {{{1, "1", true}, {2, "2", true}, {3, "1", true, "2"}, {4, "2", true}, {5, "3", true}}, "2"},
  };
  for (const auto& [history, version] : cases) EXPECT_EQ(cli::LastGoodVersion(history), version);
}

TEST(KubectlPluginTest, HelpAndCompletionGoByThePluginsName) {
  const std::string plugin = BuildDir() / "bin/kubectl-chandler";
  EXPECT_THAT(test::Run({plugin, "install", "--help"}).out,
              testing::HasSubstr("\n  kubectl chandler install PACKAGE"));
  EXPECT_THAT(test::Run({plugin, "approve"}).err,
              testing::HasSubstr("Try 'kubectl chandler approve --help'"));
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"ins"}, "install\tInstall an operator\n:4\n"},
      {{"install", "db", "--create"}, "--create-namespace\tCreate it if it is missing\n:4\n"},
      {{"install", "--approval", ""}, "automatic\nmanual\n:4\n"},
      {{"list", "-o", "y"}, "yaml\n:4\n"},
      {{"upgrade", "--config", ""}, ":0\n"}};
  for (const auto& [words, offers] : cases)
    EXPECT_EQ(test::Run(Arguments{BuildDir() / "bin/kubectl_complete-chandler"} + words).out, offers);
}

}  // namespace
}  // namespace chandler::test
