#include "tests/cluster/steering.h"

namespace chandler::test {
namespace {

using ApprovalTest = ExtensionTest;

TEST_F(ApprovalTest, AManualExtensionWaitsWhileItsNeighbourUpgrades) {
  const auto release = [&](const char* suffix, const char* version) {
    return SampleBundle{.package = name + suffix, .version = version};
  };
  std::vector<SampleBundle> bundles = {release("-a", "1.0.0"), release("-b", "1.0.0")};
  Serve(bundles);
  const kube::Ref manual = RequestAs(name + "-a", "{}");
  const kube::Ref automatic = RequestAs(name + "-b", "{}");
  ASSERT_OK(Annotate(manual, "approval", "Manual"));
  ASSERT_OK(Annotate(manual, "dependencies", "Install"));
  ASSERT_TRUE(AwaitInstalled(manual, "1.0.0")) << "a first install needs no approval";
  ASSERT_TRUE(AwaitInstalled(automatic, "1.0.0"));

  bundles.insert(bundles.end(), {release("-b", "1.1.0"), release("-c", "1.0.0"), release("-a", "1.1.0")});
  bundles.back().properties =
      "{type: olm.package.required, value: {packageName: " + name + "-c, versionRange: '>=1.0.0'}}";
  bundles.push_back(release("-a", "1.2.0"));
  Serve(bundles);
  ASSERT_TRUE(AwaitInstalled(automatic, "1.1.0"));
  ASSERT_TRUE(AwaitCondition(manual, "UpgradeAvailable", "True AwaitingApproval: 1.1.0 "));
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_TRUE(AwaitInstalled(manual, "1.0.0"));
  const kube::Ref dependency = ExtensionRef(name + "-c");
  EXPECT_EQ(UidOf(dependency), "absent");
  EXPECT_THAT(
      GetHttp("resolver", "/metrics")->body,
      testing::HasSubstr(fmt::format(
          R"(chandler_extension_upgrade_available{{name="{}",reason="AwaitingApproval",version="1.1.0"}} 1)",
          manual.name)));

  const json::Value neighbour = GetObject(automatic);
  ASSERT_OK(Annotate(manual, "approved-version", "1.1.0"));
  ASSERT_TRUE(AwaitCondition(manual, "UpgradeAvailable", "True AwaitingApproval: 1.2.0 "));
  EXPECT_TRUE(AwaitInstalled(manual, "1.1.0"));
  EXPECT_TRUE(AwaitInstalled(dependency, "1.0.0"));
  EXPECT_EQ(GetObject(automatic), neighbour);
  ASSERT_OK(DeleteObject(dependency));

  ASSERT_OK(Annotate(manual, "approval", ""));
  ASSERT_TRUE(AwaitInstalled(manual, "1.2.0"));
  EXPECT_EQ(ConditionOf(GetObject(manual), "UpgradeAvailable"), "absent");
  EXPECT_THAT(GetHttp("resolver", "/metrics")->body,
              testing::Not(testing::HasSubstr("chandler_extension_upgrade_available{")));
  EXPECT_TRUE(AwaitGone(dependency));
}

TEST_F(ApprovalTest, APinInstallsAtOnceAndShowsTheNewerVersionAsNoFault) {
  Serve({Sample("1.11.0"), Sample("1.12.0"), Sample("1.13.0"), Sample("2.0.0-rc.1")});
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.11.0}"), "1.11.0"));
  ASSERT_TRUE(AwaitCondition(Extension(), "UpgradeAvailable", "True OutsideRange: 1.13.0 "));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.11.0"));
  EXPECT_THAT(GetHttp("resolver", "/metrics")->body,
              testing::HasSubstr(R"(reason="OutsideRange",version="1.13.0"} 1)"));
  EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Degraded", "False"));
}

TEST_F(ApprovalTest, ACatalogCannotGiveAnApprovedNameAnotherImage) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  ASSERT_OK(Annotate(Extension(), "approval", "manual"));
  SampleBundle swapped = Sample("1.0.0");
  swapped.container_image = "example.invalid/other:1";
  Serve({swapped, Sample("1.1.0")});
  ASSERT_TRUE(AwaitCondition(Extension(), "UpgradeAvailable", "True AwaitingApproval"));
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_EQ(UidOf(Set(2)), "absent");
}

}  // namespace
}  // namespace chandler::test
