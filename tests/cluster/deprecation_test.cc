#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

constexpr char kNoCatalogData[] =
    "Unknown DeprecationStatusUnknown: deprecation status unknown: catalog data unavailable";
constexpr char kNothingInstalled[] = "Unknown Absent: no bundle installed yet";
constexpr char kPackageCurrent[] = "False NotDeprecated: package not deprecated";
constexpr char kChannelCurrent[] = "False NotDeprecated: channel not deprecated";
constexpr char kBundleCurrent[] = "False NotDeprecated: bundle not deprecated";

class DeprecationTest : public ExtensionTest {
 protected:
  // Each entry is a schema, a name and a message.
  std::string Deprecating(const std::vector<std::array<std::string, 3>>& entries) const {
    std::string text = fmt::format("schema: olm.deprecations\npackage: {}\nentries:\n", name);
    for (const auto& [schema, subject, message] : entries)
      text +=
          fmt::format("- {{reference: {{schema: {}, name: '{}'}}, message: {}}}\n", schema, subject, message);
    return text;
  }

  // For the whole, the package, the channel and the bundle.
  testing::AssertionResult AwaitDeprecations(const std::vector<std::string>& wanted) const {
    return Await(Extension(), [&](const json::Value& extension) {
      std::vector<std::string> found;
      for (const std::string scope : {"", "Package", "Channel", "Bundle"})
        found.push_back(ConditionOf(extension, scope + "Deprecated"));
      return found == wanted;
    });
  }

  testing::AssertionResult AwaitNoneDeprecated() const {
    return AwaitDeprecations(
        {"False NotDeprecated: not deprecated", kPackageCurrent, kChannelCurrent, kBundleCurrent});
  }
};

TEST_F(DeprecationTest, ConditionsFollowTheCatalogFromBeforeTheInstallUntilItIsGone) {
  Request();
  EXPECT_TRUE(AwaitDeprecations({kNoCatalogData, kNoCatalogData, kNoCatalogData, kNothingInstalled}));

  const SampleBundle bundle = Sample("1.0.0");
  const std::string everything = Deprecating(
      {{"olm.bundle", bundle.Name(), "B"}, {"olm.channel", "stable", "C"}, {"olm.package", "", "P"}});
  Request("{version: 9.9.9}");
  Serve({bundle}, everything);
  EXPECT_TRUE(AwaitDeprecations(
      {"True Deprecated: P\nC", "True Deprecated: P", "True Deprecated: C", kNothingInstalled}));
  Request();
  EXPECT_TRUE(AwaitDeprecations(
      {"True Deprecated: P\nC\nB", "True Deprecated: P", "True Deprecated: C", "True Deprecated: B"}));

  Serve({bundle}, Deprecating({{"olm.channel", "other", "O"}}));
  EXPECT_TRUE(
      AwaitDeprecations({"True Deprecated: O", kPackageCurrent, "True Deprecated: O", kBundleCurrent}));
  Request("{channels: [stable]}");
  EXPECT_TRUE(AwaitNoneDeprecated());

  ASSERT_OK(DeleteObject(CatalogRef(name)));
  EXPECT_TRUE(AwaitDeprecations(std::vector<std::string>(4, kNoCatalogData)));
}

TEST_F(DeprecationTest, TheInstalledBundleStaysDeprecatedWhileItsUpgradeFails) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  SampleBundle missing = Sample("1.0.1");
  missing.image = ClusterEnv("CHANDLER_REGISTRY") + "/absent:1";
  Serve({Sample("1.0.0"), missing}, Deprecating({{"olm.bundle", Sample("1.0.0").Name(), "B"}}));
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying", "error getting manifest"));
  EXPECT_TRUE(
      AwaitDeprecations({"True Deprecated: B", kPackageCurrent, kChannelCurrent, "True Deprecated: B"}));
}

TEST_F(DeprecationTest, ConditionsAreUnknownWhileTheOnlyCatalogCannotBeRead) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  ASSERT_TRUE(AwaitNoneDeprecated());
  const kube::Ref down = ServeImage(name + "-down", ClusterEnv("CHANDLER_REGISTRY") + "/absent:1");
  ASSERT_OK(DeleteObject(CatalogRef(name)));
  EXPECT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying", down.name));
  EXPECT_TRUE(AwaitDeprecations(std::vector<std::string>(4, kNoCatalogData)));
}

TEST_F(DeprecationTest, RaisingAPriorityBreaksATieAndTheWinnerSuppliesBundleAndConditions) {
  Serve({Sample("2.0.0")}, Deprecating({{"olm.channel", "stable", "loser"}}));
  const kube::Ref winner = ServeImage(
      name + "-b", PushCatalog(name + "-b", {Sample("1.0.0")}, Deprecating({{"olm.package", "", "winner"}})));
  ASSERT_TRUE(AwaitCondition(winner, "Serving", "True"));
  ASSERT_TRUE(AwaitCondition(
      Request(), "Progressing", "True Retrying",
      fmt::format(R"(found bundles for package "{}" in multiple catalogs with the same priority)", name)));
  ASSERT_OK(Patch(winner, "{spec: {priority: 1}}"));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  EXPECT_TRUE(AwaitDeprecations(
      {"True Deprecated: winner", "True Deprecated: winner", kChannelCurrent, kBundleCurrent}));
}

TEST_F(DeprecationTest, AnInstallWithinItsRangeStillSucceedsWithoutItsCatalog) {
  Serve({Sample("1.2.0")});
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.x}"), "1.2.0"));
  ASSERT_OK(Patch(CatalogRef(name), "{spec: {availabilityMode: Unavailable}}"));
  EXPECT_TRUE(AwaitDeprecations(std::vector<std::string>(4, kNoCatalogData)));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.2.0"));

  ASSERT_OK(Patch(CatalogRef(name), "{spec: {availabilityMode: Available}}"));
  EXPECT_TRUE(AwaitNoneDeprecated());
  ASSERT_OK(DeleteObject(CatalogRef(name)));
  EXPECT_TRUE(AwaitDeprecations(std::vector<std::string>(4, kNoCatalogData)));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.2.0"));
}

}  // namespace
}  // namespace chandler::test
