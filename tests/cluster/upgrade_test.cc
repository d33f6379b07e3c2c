#include "libs/common/base/digest.h"
#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

class UpgradeTest : public ExtensionTest {
 protected:
  SampleBundle WithGears(std::string version, std::string_view crd_versions) const {
    SampleBundle bundle = Sample(std::move(version));
    bundle.extra_manifests.push_back(CrdManifest(name, "Gear", crd_versions));
    return bundle;
  }

  std::vector<std::string> ActiveRevisions() const {
    std::vector<std::string> names;
    const json::Value extension = GetObject(Extension());
    for (const json::Value& entry : json::Items(extension, "status.activeRevisions"))
      names.emplace_back(json::Text(entry, "name"));
    return names;
  }
};

TEST_F(UpgradeTest, ACatalogChangeClimbsTheEdgesOneAtATimeAndRemovesWhatIsDropped) {
  SampleBundle first = Sample("1.0.0");
  first.extra_manifests.emplace_back("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}");
  ASSERT_TRUE(Install({first}));
  const std::string deployment = UidOf(Deployment());

  Serve({first, Sample("1.1.0"), Sample("1.2.0")});
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.2.0"));
  EXPECT_TRUE(AwaitCondition(Set(1), "Progressing", "False Archived"));
  EXPECT_TRUE(AwaitCondition(Set(2), "Progressing", "False Archived"));
  EXPECT_THAT(ActiveRevisions(), testing::ElementsAre(Set(3).name));
  EXPECT_EQ(UidOf(Namespaced("v1", "ConfigMap", "old")), "absent");
  EXPECT_EQ(UidOf(Deployment()), deployment);
  EXPECT_EQ(json::Text(GetObject(ConfigMap()), "data.version"), "1.2.0");
  EXPECT_TRUE(AwaitEvent(Extension(), "Upgraded", "v1.2.0"));
}

TEST_F(UpgradeTest, APinFollowsOnlyAnEdgeUnlessSelfCertified) {
  Serve({Sample("1.0.0"), Sample("1.0.1"), Sample("1.2.0")});
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.0.0}"), "1.0.0"));
  ASSERT_TRUE(AwaitCondition(
      Request("{version: 1.2.0}"), "Progressing",
      fmt::format(
          R"(True Retrying: error upgrading from currently installed version "1.0.0": no bundles found for package "{}" matching version "1.2.0")",
          name)));
  EXPECT_THAT(ConditionOf(GetObject(Extension()), "Installed"), testing::StartsWith("True"));
  EXPECT_TRUE(AwaitInstalled(Request("{version: 1.0.1}"), "1.0.1"));
  EXPECT_TRUE(
      AwaitCondition(Request("{version: 1.0.0}"), "Progressing", "True Retrying", "no bundles found"));
  EXPECT_TRUE(AwaitInstalled(Request("{version: 1.0.0, upgradeConstraintPolicy: SelfCertified}"), "1.0.0"));
}

TEST_F(UpgradeTest, AStuckRolloutLeavesTheOldBundleInstalledUntilItIsSuperseded) {
  Serve({Sample("1.0.0"), NeverReady(Sample("1.0.2")), Sample("1.0.3")});
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.0.0}"), "1.0.0"));
  ASSERT_TRUE(AwaitCondition(Request("{version: 1.0.2}"), "Progressing",
                             "True RollingOut: Revision 1.0.2 is rolling out."));
  const json::Value extension = GetObject(Extension());
  EXPECT_EQ(json::Text(extension, "status.install.bundle.version"), "1.0.0");
  ASSERT_THAT(ActiveRevisions(), testing::ElementsAre(Set(1).name, Set(2).name));
  const json::Value stuck = json::Object{{"status", json::Items(extension, "status.activeRevisions")[1]}};
  EXPECT_THAT(ConditionOf(stuck, "Available"), testing::StartsWith("False ProbeFailure"));

  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.0.3, upgradeConstraintPolicy: SelfCertified}"), "1.0.3"));
  EXPECT_TRUE(AwaitCondition(Set(2), "Progressing", "False Archived"));
}

TEST_F(UpgradeTest, KeepsFiveArchivedRevisions) {
  std::vector<SampleBundle> bundles = {Sample("1.0.0")};
  ASSERT_TRUE(Install(bundles));
  for (int minor = 1; minor <= 7; ++minor) bundles.push_back(Sample(fmt::format("1.{}.0", minor)));
  Serve(bundles);
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.7.0"));
  EXPECT_TRUE(AwaitGone(Set(2)));
  EXPECT_TRUE(AwaitQuiet());
  EXPECT_EQ(UidOf(Set(1)), "absent");
  EXPECT_NE(UidOf(Set(3)), "absent");
}

TEST_F(UpgradeTest, ADroppedCrdStaysWhileItHasInstances) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const kube::Ref widget = CreateWidget();
  SampleBundle without = Sample("2.0.0");
  without.with_crd = false;
  Serve({Sample("1.0.0"), without});
  ASSERT_TRUE(AwaitInstalled(Extension(), "2.0.0"));
  EXPECT_TRUE(
      AwaitCondition(Set(1), "Progressing", "False Archived", Crd().name + " because it has instances"));
  EXPECT_NE(UidOf(widget), "absent");
}

TEST_F(UpgradeTest, AnUnsafeCrdChangeIsRefusedUnlessEnforcementIsNone) {
  const SampleBundle first =
      WithGears("1.0.0", CrdVersion("v1", "teeth: {type: integer}, colour: {type: string}"));
  ASSERT_TRUE(Install({first}));
  Serve({first, WithGears("1.1.0", CrdVersion("v1", "teeth: {type: integer}"))});
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying", "removed field : v1.^.colour"));
  EXPECT_EQ(json::Text(GetObject(Extension()), "status.install.bundle.version"), "1.0.0");
  EXPECT_EQ(UidOf(Set(2)), "absent");
  EXPECT_TRUE(AwaitInstalled(Request("{}", "{install: {preflight: {crdUpgradeSafety: {enforcement: None}}}}"),
                             "1.1.0"));
}

TEST_F(UpgradeTest, HarmlessCrdChangesPassAndSoDoesRetiringAVersion) {
  // The two served versions disagree from the start, which no upgrade here makes worse.
  const auto versions = [](std::string_view colours) {
    return CrdVersion("v1alpha1", "teeth: {type: integer}, " + std::string(colours)) + "," +
           CrdVersion("v1beta1", "teeth: {type: string}, " + std::string(colours), false);
  };
  const std::string two = "colour: {type: string, enum: [red, blue]}";
  const std::string three = "colour: {type: string, enum: [red, blue, green]}";
  std::vector<SampleBundle> bundles = {WithGears("1.0.0", versions(two))};
  ASSERT_TRUE(Install(bundles));
  bundles.push_back(WithGears("1.1.0", versions(two)));
  bundles.push_back(WithGears("1.2.0", versions(three)));
  bundles.push_back(
      WithGears("2.0.0", CrdVersion("v1alpha1", "teeth: {type: integer}, " + three, false, false) + "," +
                             CrdVersion("v1", "teeth: {type: integer}, " + three)));
  Serve(bundles);
  EXPECT_TRUE(AwaitInstalled(Extension(), "2.0.0"));
  EXPECT_TRUE(AwaitCondition(Set(3), "Progressing", "False Archived"));
}

TEST_F(UpgradeTest, ANewVersionWithTheSameContentIsRecorded) {
  SampleBundle first = Sample("1.0.0");
  first.image = PushBundle(first);
  ASSERT_TRUE(Install({first}));
  Serve({first, {.package = name, .version = "1.0.4", .image = first.image}});
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.4"));
  EXPECT_TRUE(AwaitEvent(Extension(), "BundleUnchecked", "the catalog promised"));
}

TEST_F(UpgradeTest, AFixedCatalogSupersedesAStuckFirstInstall) {
  Serve({NeverReady(Sample("1.0.0"))});
  Request();
  ASSERT_TRUE(AwaitPresent(Deployment()));
  Serve({NeverReady(Sample("1.0.0")), Sample("1.0.1")});
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.1"));
}

TEST_F(UpgradeTest, BundlesOfTenMegabytesAndManyCrdsInstallAndUpgrade) {
  const auto large = [&](std::string version) {
    SampleBundle bundle = Sample(version);
    for (int i = 0; i < 60; ++i) {
      std::string text;
      while (text.size() < (i == 0 ? 950'000 : 155'000))
        text += Sha256Hex(fmt::format("{} {} {}", version, i, text.size()));
      bundle.extra_manifests.push_back(CrdManifest(
          name, fmt::format("Kind{}", i), CrdVersion("v1", "a: {type: string, description: x" + text + "}")));
    }
    return bundle;
  };
  SampleBundle first = large("1.0.0");
  first.image = PushBundle(first);
  ASSERT_TRUE(Install({first}));
  Serve({first, large("1.1.0")});
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.1.0"));
  EXPECT_THAT(OwnedObjects(name),
              testing::Contains(testing::StartsWith("CustomResourceDefinition")).Times(61));
}

}  // namespace
}  // namespace chandler::test
