#include "libs/common/base/files.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"

namespace chandler::test {
namespace {

class CliTest : public ExtensionTest {
 protected:
  static Finished Cli(const std::vector<std::string>& arguments) {
    return test::Run(ChandlerCommand(arguments));
  }

  Finished Offline(std::vector<std::string> arguments) const {
    const std::filesystem::path ca = ClusterEnv("CHANDLER_CA");
    arguments.insert(arguments.end(),
                     {"--ca-dir", ca.parent_path(), "--cache-dir", scratch_.path() / "cache"});
    return Cli(arguments);
  }

  Finished Served(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(),
                     {"--server", ClusterEnv("CHANDLER_RESOLVER"), "--selector", "test=" + name});
    return Cli(arguments);
  }

  // The test's catalog, as --catalog takes it.
  std::string CatalogOption() const {
    return fmt::format("--catalog={}=oci://{}", name,
                       json::Text(GetObject(CatalogRef(name)), "spec.source.image.ref"));
  }

  TempDir scratch_ = TempDir::Create().value();
};

TEST_F(CliTest, TheCommandLineTheRpcAndTheControllerGiveOneAnswer) {
  Serve({Sample("1.0.0"), Sample("1.1.0"), Sample("2.0.0")},
        "{schema: olm.deprecations, package: " + name +
            ", entries: [{reference: {schema: olm.package}, message: Gone.}]}");
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.x}"), "1.1.0"));
  const std::string bundle = name + ".v1.1.0";
  std::vector<std::string> question = {"resolve",         name,    "--version=1.x", "--installed",
                                       bundle + "@1.1.0", "-ojson"};
  const Finished served = Served(question);
  ASSERT_EQ(served.exit_code, 0) << served.err;
  question.push_back(CatalogOption());
  EXPECT_EQ(Offline(question).out, served.out);

  const json::Value answer = json::Parse(served.out).value();
  const absl::StatusOr<json::Value> called = CallRpc(
      "resolver", "chandler.resolver.v1.ResolverService/Resolve",
      json::Serialize(Yaml(fmt::format(
          "{{packageName: {}, versionRange: 1.x, installed: {{name: {}, version: 1.1.0}}}}", name, bundle))));
  ASSERT_OK(called);
  EXPECT_EQ(json::Text(answer, "bundle.name"), bundle);
  EXPECT_EQ(json::At(*called, "bundle.image"), json::At(answer, "bundle.image"));
  EXPECT_EQ(json::At(*called, "conditions"), json::At(answer, "conditions"));
  ASSERT_EQ(json::Items(answer, "conditions").size(), 4);
  for (const json::Value& one : json::Items(answer, "conditions")) {
    EXPECT_TRUE(AwaitCondition(Extension(), json::Text(one, "type"),
                               fmt::format("{} {}: {}", json::Text(one, "status"), json::Text(one, "reason"),
                                           json::Text(one, "message"))));
  }
}

TEST_F(CliTest, ARefusalReadsTheSameEverywhere) {
  Serve({Sample("1.0.0")});
  const Finished served = Served({"resolve", name, "--version", "3.x"});
  ASSERT_EQ(served.exit_code, 1) << served.err;
  EXPECT_EQ(Offline({"resolve", name, "--version", "3.x", CatalogOption()}).err, served.err);
  EXPECT_TRUE(AwaitCondition(Request("{version: 3.x}"), "Progressing", "True",
                             Trim(served.err).substr(strlen("error: "))));
  EXPECT_EQ(Served({"validate"}).out, "No faults.\n");
}

TEST_F(CliTest, RendersALargeBundleAlikeFromAFolderAnImageAndAName) {
  SampleBundle large = Enlarged(Sample("1.0.0"), 12);
  const std::string folder = scratch_.path() / "bundle";
  WriteBundle(large, folder);
  large.image = PushBundle(large);
  Serve({large});
  const Finished local = Offline({"render", folder, "-n", name});
  ASSERT_GT(local.out.size(), 12'000'000) << local.err;
  for (const Finished& other :
       {Offline({"render", "oci://" + large.image, "-n", name}),
        Offline({"render", large.Name(), "-n", name, CatalogOption()}),
        Served({"render", folder, "-n", name}), Served({"render", large.Name(), "-n", name})}) {
    EXPECT_TRUE(other.out == local.out) << other.err;
  }
}

TEST_F(CliTest, SaysWhenTheServerIsSilentOrAnotherService) {
  const StalledPort stalled;
  const Finished silent = Cli({"search", "--server", stalled.host()});
  EXPECT_EQ(silent.exit_code, 2);
  EXPECT_THAT(silent.err, testing::HasSubstr("nothing answers"));
  EXPECT_THAT(Cli({"search", "--server", ClusterEnv("CHANDLER_STATUS")}).err,
              testing::HasSubstr("another service"));
}

}  // namespace
}  // namespace chandler::test
