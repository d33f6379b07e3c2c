#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

class UninstallTest : public ExtensionTest {
 protected:
  testing::AssertionResult AwaitNothingOwned() const {
    return Eventually([&] {
      const std::vector<std::string> owned = OwnedObjects(name);
      return owned.empty() ? testing::AssertionSuccess()
                           : testing::AssertionFailure() << testing::PrintToString(owned);
    });
  }
};

TEST_F(UninstallTest, RemovesEverythingWhenThereIsNoDataWhateverThePolicy) {
  for (const char* policy : {"Background", "Foreground"}) {
    SCOPED_TRACE(policy);
    ASSERT_TRUE(Install({Sample("1.0.0")}));
    ASSERT_OK(DeleteWith(Extension(), policy));
    ASSERT_TRUE(AwaitGone(Extension()));
    EXPECT_EQ(UidOf(Deployment()), "absent");
    EXPECT_EQ(UidOf(Crd()), "absent");
    EXPECT_TRUE(AwaitNothingOwned());
  }
}

TEST_F(UninstallTest, KeepsACrdWithInstancesForItsOwnPackageOnly) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const kube::Ref widget = CreateWidget();
  const std::string widget_uid = UidOf(widget);
  json::Value crd = GetObject(Crd());
  ASSERT_OK(DeleteWith(Extension(), "Foreground"));
  ASSERT_TRUE(AwaitGone(Extension()));
  EXPECT_TRUE(AwaitNothingOwned());
  EXPECT_TRUE(AwaitEvent(Extension(), "DataKept", Crd().name));
  EXPECT_EQ(Lookup(json::TextMembers(GetObject(Crd()), "metadata.annotations"), "chandler.dev/released"),
            name);

  json::Edit(crd, "metadata") = {{"name", Crd().name}};
  const SampleBundle stranger = {.package = name + "-stranger",
                                 .version = "1.0.0",
                                 .with_crd = false,
                                 .extra_manifests = {json::Serialize(crd)}};
  Serve({Sample("1.0.0"), stranger});
  EXPECT_TRUE(AwaitCondition(RequestAs(stranger.package, "{}"), "Progressing", "True Retrying",
                             "kept, with its data, for " + Quote(name)));
  ASSERT_OK(DeleteObject(ExtensionRef(stranger.package)));
  ASSERT_TRUE(AwaitGone(ExtensionRef(stranger.package)));

  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  EXPECT_FALSE(json::Members(GetObject(Crd()), "metadata.annotations").contains("chandler.dev/released"));
  EXPECT_EQ(UidOf(widget), widget_uid);
}

TEST_F(UninstallTest, DeleteDataKeepsTheOperatorUntilItsFinalizersHaveRun) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const kube::Ref widget = CreateWidget("{finalizers: [example.com/cleanup]}");
  ASSERT_OK(Patch(Extension(), "{metadata: {annotations: {chandler.dev/uninstall: DeleteData}}}"));
  const std::vector<std::string> before = OwnedObjects(name);
  ASSERT_OK(DeleteObject(Extension()));
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying",
                             "/mine to go (finalizers: example.com/cleanup)"));
  EXPECT_EQ(OwnedObjects(name), before);

  ASSERT_OK(Patch(widget, "{metadata: {finalizers: null}}"));
  ASSERT_TRUE(AwaitGone(Extension()));
  EXPECT_EQ(UidOf(Crd()), "absent");
  EXPECT_TRUE(AwaitInstalled(Request(), "1.0.0"));
}

TEST_F(UninstallTest, OrphanDeletionRemovesNothingEvenIfTheResolverMissesIt) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const std::vector<std::string> before = OwnedObjects(name);
  const std::string deployment = UidOf(Deployment());
  Kill("resolver");
  ASSERT_OK(DeleteWith(Extension(), "Orphan"));
  EXPECT_TRUE(Await(Extension(), [](const json::Value& object) {
    return json::Items(object, "metadata.finalizers").size() == 1;
  }));
  Start("resolver");
  ASSERT_TRUE(AwaitGone(Extension()));
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_EQ(OwnedObjects(name), before);

  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  EXPECT_EQ(UidOf(Deployment()), deployment);
  ASSERT_OK(DeleteObject(Extension()));
  EXPECT_TRUE(AwaitNothingOwned());
}

TEST_F(UninstallTest, AnAggregatedRoleGoesBeforeItsParts) {
  SampleBundle bundle = Sample("1.0.0");
  const std::string start =
      "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + name;
  bundle.extra_manifests = {
      start + "-whole}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: " + name + "}}]}}",
      start + "-part, labels: {part-of: " + name +
          "}}, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}"};
  ASSERT_TRUE(Install({bundle}));
  const kube::Ref whole = {{"rbac.authorization.k8s.io", "v1", "ClusterRole"}, "", name + "-whole"};
  ASSERT_TRUE(Await(whole, [](const json::Value& role) { return !json::Items(role, "rules").empty(); }));
  const AuditMark mark;
  ASSERT_OK(DeleteObject(Extension()));
  ASSERT_TRUE(AwaitGone(Extension()));
  std::vector<std::string> deletions = mark.Work();
  std::erase_if(deletions, [](const std::string& request) {
    return !request.starts_with("resolver delete clusterroles ");
  });
  ASSERT_GE(deletions.size(), 2);
  EXPECT_THAT(deletions.front(), testing::EndsWith(whole.name));
  EXPECT_EQ(UidOf(whole), "absent");
}

TEST_F(UninstallTest, ArchivingOrRemovingARevisionThatCollidedHarmsNothing) {
  const SampleBundle first = Sample("1.0.0");
  const SampleBundle rival = {
      .package = name + "-rival", .version = "1.0.0", .extra_manifests = first.extra_manifests};
  ASSERT_TRUE(Install({rival, first}));
  const std::vector<std::string> before = OwnedObjects(name);
  const std::string map = UidOf(ConfigMap());
  const kube::Ref second = RequestAs(rival.package, "{}");
  ASSERT_TRUE(
      AwaitCondition(second, "Progressing", "True Retrying", "Conflicting Owner: ClusterExtension/" + name));
  RequestAs(rival.package, "{}",
            "{config: {configType: Inline, inline: {deploymentConfig: {nodeSelector: {a: b}}}}}");
  ASSERT_TRUE(AwaitCondition({Set(1).gvk, "", rival.package + "-2"}, "Progressing",
                             "True Retrying: revision object collisions"));
  const kube::Ref first_attempt = {Set(1).gvk, "", rival.package + "-1"};
  ASSERT_OK(Patch(first_attempt, "{spec: {lifecycleState: Archived}}"));
  ASSERT_TRUE(AwaitCondition(first_attempt, "Progressing", "False Archived"));
  ASSERT_OK(DeleteObject(second));
  ASSERT_TRUE(AwaitGone(second));
  EXPECT_EQ(OwnedObjects(name), before);
  EXPECT_EQ(UidOf(ConfigMap()), map);
}

}  // namespace
}  // namespace chandler::test
