#include "tests/cluster/steering.h"

namespace chandler::test {
namespace {

class RollbackTest : public ExtensionTest {
 protected:
  // `versions` are those of its one CRD, of kind Widget.
  SampleBundle WithCrd(const std::string& version, const std::string& versions) const {
    SampleBundle bundle = Sample(version);
    bundle.with_crd = false;
    bundle.extra_manifests.push_back(CrdManifest(name, "Widget", versions));
    return bundle;
  }

  std::string Configured() const { return std::string(json::Text(GetObject(ConfigMap()), "data.version")); }
};

TEST_F(RollbackTest, ABadReleaseIsUndoneWithoutCatalogOrRegistryAndStaysUndone) {
  const SampleBundle good = WithCrd("1.0.0", CrdVersion("v1", "size: {type: integer}"));
  SampleBundle bad =
      NeverReady(WithCrd("1.1.0", CrdVersion("v1", "size: {type: integer}, colour: {type: string}")));
  bad.extra_manifests.push_back(CrdManifest(name, "Gadget", CrdVersion("v1", "")));
  bad.extra_manifests.emplace_back("{apiVersion: v1, kind: ConfigMap, metadata: {name: added}}");
  ASSERT_TRUE(Install({good}));
  Serve({good, bad});
  ASSERT_TRUE(AwaitCondition(Set(2), "Available", "False ProbeFailure", "Deployment"));
  const kube::Ref widget = CreateWidget();
  ASSERT_OK(Patch(widget, "{colour: red}"));
  const json::Value stored = GetObject(widget);
  ASSERT_EQ(json::Text(stored, "colour"), "red");

  ASSERT_OK(DeleteObject(CatalogRef(name)));
  ASSERT_TRUE(AwaitGone(CatalogRef(name)));
  Kill("registry");
  Kill("resolver");
  std::filesystem::remove_all(ClusterDir() / "state/cache");
  Start("resolver");
  EXPECT_OK(Annotate(Extension(), "rollback-to", "1.0.0"));
  EXPECT_TRUE(AwaitCondition(Set(2), "Progressing", "False Archived"));
  Start("registry");
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  EXPECT_EQ(Configured(), "1.0.0");
  EXPECT_EQ(GetObject(widget), stored);
  EXPECT_NE(UidOf({kube::kCrdKind, "", "gadgets." + name + ".example.com"}), "absent");
  EXPECT_EQ(UidOf(Namespaced("v1", "ConfigMap", "added")), "absent");
  EXPECT_EQ(json::TextMembers(GetObject(Set(3)), "metadata.annotations")["chandler.dev/rolled-back-from"],
            "1.1.0");

  Serve({good, bad});
  ASSERT_TRUE(AwaitCondition(Extension(), "UpgradeAvailable", "True RolledBack: 1.1.0 "));
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_EQ(UidOf(Set(4)), "absent");

  // A pin takes over from the annotation, and the old bundle renders again without its old CRD.
  Request("{version: 1.0.0}",
          "{config: {configType: Inline, inline: {deploymentConfig: {nodeSelector: {disk: ssd}}}}}");
  ASSERT_OK(Annotate(Extension(), "rollback-to", ""));
  ASSERT_TRUE(AwaitCondition(Set(4), "Succeeded", "True"));
  EXPECT_EQ(GetObject(widget), stored);

  Request();
  EXPECT_TRUE(
      Await(ConfigMap(), [](const json::Value& map) { return json::Text(map, "data.version") == "1.1.0"; }));
}

TEST_F(RollbackTest, ItIsRefusedIfTheCrdNoLongerServesTheOldVersionOrNoRevisionHasIt) {
  const SampleBundle old = WithCrd("1.0.0", CrdVersion("v1alpha1", ""));
  ASSERT_TRUE(Install({old}));
  Serve({old, WithCrd("2.0.0", CrdVersion("v1alpha1", "", false, false) + ", " + CrdVersion("v1", ""))});
  ASSERT_TRUE(AwaitInstalled(Extension(), "2.0.0"));
  ASSERT_OK(Annotate(Extension(), "rollback-to", "1.0.0"));
  EXPECT_TRUE(AwaitCondition(Extension(), "Progressing",
                             "False Blocked: cannot roll back to 1.0.0: ", "no longer serves v1alpha1"));
  ASSERT_OK(Annotate(Extension(), "rollback-to", "0.9.0"));
  EXPECT_TRUE(AwaitCondition(Extension(), "Progressing",
                             "False Blocked: cannot roll back to 0.9.0: ", "there are 2.0.0, 1.0.0"));
  EXPECT_EQ(UidOf(Set(3)), "absent");
  ASSERT_OK(Annotate(Extension(), "rollback-to", ""));
  EXPECT_TRUE(AwaitInstalled(Extension(), "2.0.0"));
}

TEST_F(RollbackTest, ItWaitsForADependentButNotForTheOperatorsConsent) {
  const SampleBundle dependent = {.package = name + "-user",
                                  .version = "1.0.0",
                                  .properties = "{type: olm.package.required, value: {packageName: " + name +
                                                ", versionRange: '>=1.1.0'}}"};
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  Serve({Sample("1.0.0"), Sample("1.1.0"), dependent});
  const kube::Ref user = RequestAs(dependent.package, "{}");
  ASSERT_TRUE(AwaitInstalled(user, "1.0.0"));
  ASSERT_OK(Patch(Namespaced("operators.coreos.com/v2", "OperatorCondition", name + ".v1.1.0"),
                  "{spec: {conditions: [{type: Upgradeable, status: 'False', reason: Busy, message: m, "
                  "lastTransitionTime: '2026-01-01T00:00:00Z'}]}}"));
  ASSERT_OK(Annotate(Extension(), "rollback-to", "1.0.0"));
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "False Blocked",
                             "it would break ClusterExtension/" + user.name));
  EXPECT_EQ(Configured(), "1.1.0");
  ASSERT_OK(DeleteObject(user));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
}

}  // namespace
}  // namespace chandler::test
