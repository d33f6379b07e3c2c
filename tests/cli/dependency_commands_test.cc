#include <sstream>

#include "cli/why.h"
#include "tests/cli/harness.h"
#include "tests/unit/decisions/sample_dependencies.h"

namespace chandler::test {
namespace {

TEST(SolveCommandTest, ShowsWhyEachBundleIsThereOfflineAndThroughAServer) {
  using sample::Line;
  using sample::Needs;
  const Scratch scratch;
  const std::string path =
      scratch.Write("main/catalog.yaml", Line("shop", {Needs("db", ">=2.0.0") + Needs("cache")}) +
                                             Line("cache", {Needs("db")}) + Line("db", {"", ""}));
  LocalResolver resolver;
  resolver.Serve({{.name = "main", .snapshot = catalog::Snapshot::Load(path).value()}});
  struct Case {
    Arguments arguments;
    int exit_code;
    std::string text;
  };
  const std::vector<Case> cases = {
      {{"shop"},
       0,
       "shop.v1.0.0 (from main)\n"
       "├─ cache.v1.0.0 (from main, channel stable) for package cache >=0.0.0\n"
       "│  └─ db.v2.0.0 (from main, channel stable) for package db >=0.0.0\n"
       "└─ db.v2.0.0 (see above) for package db >=2.0.0\n"
       "\nInstall in this order: db.v2.0.0, cache.v1.0.0, shop.v1.0.0\n"},
      {{"db/stable", "--installed", "db.v2.0.0@2.0.0"}, 0, "db.v2.0.0 (installed)\n\nNothing to install.\n"},
      {{"shop", "--installed", "db.v1.0.0@1.0.0"}, 1, "Cannot install shop beside the installed db"},
      {{"shop/fast"}, 1, "has no channel \"fast\""},
      {{"shop/"}, 2, "is not PACKAGE or PACKAGE/CHANNEL"},
      {{"shop", "--installed", "db"}, 2, "is not BUNDLE@VERSION"},
      {{"shop", "--installed", "gone.v1@1.0.0"}, 2, "no catalog has the installed bundle \"gone.v1\""},
  };
  for (const Case& c : cases) {
    for (const Arguments& source :
         {Arguments{"-c", scratch.Path("main")}, Arguments{"--server", resolver.address()}}) {
      const Finished run = Chandler(Arguments{"solve"} + c.arguments + source);
      EXPECT_EQ(run.exit_code, c.exit_code) << run.err;
      EXPECT_THAT(c.exit_code == 0 ? run.out : run.err, testing::HasSubstr(c.text));
    }
  }
}

json::Value SetOf(std::string_view package, int revision, std::string_view state,
                  std::string_view needs = "") {
  const std::string properties =
      needs.empty()
          ? ""
          : fmt::format(
                R"([{{"type": "olm.package.required", "value": {{"packageName": "{}", "versionRange": "2.x"}}}}])",
                needs);
  return json::Parse(Blob(fmt::format(R"(
metadata:
  labels: {{olm.operatorframework.io/owner-kind: ClusterExtension, olm.operatorframework.io/owner-name: {0}}}
  annotations:
    olm.operatorframework.io/package-name: {0}
    olm.operatorframework.io/bundle-name: {0}.v{1}
    olm.operatorframework.io/bundle-version: {1}.0.0
    chandler.dev/catalog-properties: '{3}'
spec: {{revision: {1}, lifecycleState: {2}}}
status: {{conditions: [{{type: {2}, status: 'True'}}]}})",
                                      package, revision, state, properties)))
      .value();
}

TEST(WhyCommandTest, FollowsDependentsUpToWhatWasRequested) {
  const std::vector<json::Value> sets = {
      SetOf("db", 1, "Succeeded"), SetOf("db", 2, "Succeeded"), SetOf("cache", 2, "Succeeded", "db"),
      SetOf("shop", 1, "Active", "cache"), SetOf("gone", 1, "Archived", "db")};
  const std::vector<json::Value> extensions = {
      json::Parse(R"({"metadata": {"name": "db", "labels": {"chandler.dev/added-for": "cache"}}})").value()};
  const auto why = [&](std::string_view package, std::string_view format) {
    std::ostringstream out;
    const absl::Status status = cli::PrintWhy(package, sets, extensions, format, {out});
    return status.ok() ? out.str() : status.ToString();
  };
  EXPECT_EQ(why("db", "text"),
            "db.v2 (ClusterExtension/db, added for cache)\n"
            "└─ cache.v2 (ClusterExtension/cache, requested) needs package db 2.x\n"
            "   └─ shop.v1 (rolling out, ClusterExtension/shop, requested) needs package cache 2.x\n");
  EXPECT_THAT(why("shop", "text"), testing::EndsWith("needs it.\n"));
  EXPECT_THAT(why("gone", "text"), testing::StartsWith("NOT_FOUND"));
  const json::Value data = json::Parse(why("cache", "json")).value();
  EXPECT_EQ(json::Text(json::Items(json::Items(data, "bundles").at(0), "neededBy").at(0), "owner"),
            "ClusterExtension/shop");
}

TEST(WhyCommandTest, AnUnreadableKubeconfigExitsWithTwo) {
  const Finished run = Chandler({"why", "db", "--kubeconfig", Scratch().Path("absent")});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, testing::HasSubstr("absent"));
}

}  // namespace
}  // namespace chandler::test
