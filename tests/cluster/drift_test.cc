#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

using DriftTest = ExtensionTest;

testing::AssertionResult AwaitField(const kube::Ref& ref, std::string_view path, const json::Value& wanted) {
  return Await(ref, [&](const json::Value& object) { return json::At(object, path) == wanted; });
}

TEST_F(DriftTest, RestoresWhatTheBundleDeclaresAndLeavesTheRest) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  ASSERT_OK(Patch(Deployment(),
                  "{metadata: {labels: {team: a}}, spec: {replicas: 3, template: {metadata: {annotations: "
                  "{restartedAt: now}}}}}"));
  ASSERT_OK(Patch(ConfigMap(), "{data: {mode: null, theirs: kept}}"));
  ASSERT_OK(DeleteObject(Namespaced("v1", "ServiceAccount")));

  EXPECT_TRUE(AwaitField(Deployment(), "spec.replicas", 1));
  EXPECT_TRUE(AwaitField(ConfigMap(), "data.mode", "safe"));
  EXPECT_TRUE(AwaitPresent(Namespaced("v1", "ServiceAccount")));
  EXPECT_TRUE(AwaitEvent(Extension(), "DriftRepaired", "ServiceAccount"));
  EXPECT_EQ(json::Text(GetObject(Deployment()), "metadata.labels.team"), "a");
  EXPECT_EQ(json::Text(GetObject(Deployment()), "spec.template.metadata.annotations.restartedAt"), "now");
  EXPECT_EQ(json::Text(GetObject(ConfigMap()), "data.theirs"), "kept");
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));

  ASSERT_OK(Patch(ConfigMap(), "{metadata: {labels: null}}"));
  EXPECT_TRUE(Await(ConfigMap(), [](const json::Value& object) {
    return !json::Members(object, "metadata.labels").empty();
  }));
}

TEST_F(DriftTest, RepairsWhatChangedWhileItWasDownWithoutCatalogOrRegistry) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  ASSERT_OK(DeleteObject(CatalogRef(name)));
  ASSERT_TRUE(AwaitCondition(Extension(), "Deprecated", "Unknown DeprecationStatusUnknown"));
  Kill("resolver");
  Kill("registry");
  ASSERT_OK(Patch(ConfigMap(), "{data: {mode: reckless}}"));
  ASSERT_OK(DeleteObject(Deployment()));
  Start("resolver");
  EXPECT_TRUE(AwaitField(ConfigMap(), "data.mode", "safe"));
  EXPECT_TRUE(AwaitPresent(Deployment()));
  EXPECT_TRUE(AwaitInstalled(Request("{}", "{install: {preflight: {crdUpgradeSafety: {enforcement: None}}}}"),
                             "1.0.0"));
  Start("registry");
}

TEST_F(DriftTest, ReportsAWorkloadThatStopsBeingAvailable) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  Kill("standin");
  const auto set_available = [&](std::string_view truth) {
    return Patch(Deployment(),
                 fmt::format("{{status: {{conditions: [{{type: Available, status: '{}'}}]}}}}", truth),
                 "status");
  };
  ASSERT_OK(set_available("False"));
  EXPECT_TRUE(AwaitCondition(Set(1), "Available", "False ProbeFailure",
                             R"(.status.condition["Available"] is False)"));
  EXPECT_TRUE(AwaitCondition(Extension(), "Available", "False ProbeFailure"));
  ASSERT_OK(DeleteObject(ConfigMap()));
  EXPECT_TRUE(AwaitPresent(ConfigMap()));
  ASSERT_OK(set_available("True"));
  EXPECT_TRUE(AwaitCondition(Extension(), "Available", "True ProbesSucceeded"));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  Start("standin");
}

TEST_F(DriftTest, DeletingALiveExtensionsRecordsRemovesNothingAndSkipsNoEdge) {
  Serve({Sample("1.0.0"), Sample("1.1.0"), Sample("1.2.0")});
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.0.0}"), "1.0.0"));
  ASSERT_TRUE(AwaitCondition(Request("{version: 1.2.0}"), "Progressing", "True Retrying"));
  const std::string deployment = UidOf(Deployment());
  const std::string crd = UidOf(Crd());

  ASSERT_OK(DeleteObject(Set(1)));
  ASSERT_TRUE(AwaitCondition(Set(2), "Succeeded", "True"));
  ASSERT_OK(DeleteObject({{"olm.operatorframework.io", "v1", "ClusterObjectDeployment"}, "", name}));
  ASSERT_TRUE(AwaitGone(Set(2)));
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_EQ(json::Text(GetObject(ConfigMap()), "data.version"), "1.0.0");
  EXPECT_TRUE(AwaitInstalled(Request("{version: 1.0.0}"), "1.0.0"));
  EXPECT_EQ(UidOf(Deployment()), deployment);
  EXPECT_EQ(UidOf(Crd()), crd);
}

TEST_F(DriftTest, ARoleThatOlmV0OverwroteForItsOperatorConditionIsTakenBack) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const std::string bundle = name + ".v1.0.0";
  const kube::Ref role = Namespaced("rbac.authorization.k8s.io/v1", "Role", bundle);
  ASSERT_OK(Patch(
      role, fmt::format(R"({{metadata: {{labels: null, annotations: null, ownerReferences: [
      {{apiVersion: operators.coreos.com/v2, kind: OperatorCondition, name: {}, uid: {}, controller: true}}]}}}})",
                        bundle, UidOf(Namespaced("operators.coreos.com/v2", "OperatorCondition", bundle)))));
  EXPECT_TRUE(Await(role, [](const json::Value& live) {
    return json::Members(live, "metadata.labels").contains("chandler.dev/owner-uid");
  }));
}

}  // namespace
}  // namespace chandler::test
