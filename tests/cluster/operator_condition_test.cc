#include "libs/common/base/files.h"
#include "libs/operator_condition/objects.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/cluster/olm_v0_crds.h"
#include "tests/support/base/paths.h"
#include "tests/support/cluster/logs.h"

namespace chandler::test {
namespace {

// Each test has a namespace of its own, in which the operator runs as the account "pod".
class OperatorConditionTest : public ClusterTest {
 protected:
  static void SetUpTestSuite() {
    InstallOlmV0Crds();
    ASSERT_TRUE(AwaitCondition(Crd(), "Established", "True"));
    if (HasShared()) {
      ASSERT_OK(Apply(
          ReadFile(SharedPath("corpus/crds/olm-v0/operators.coreos.com_operatorconditions.yaml")).value()));
    }
  }

  static void TearDownTestSuite() {
    RemoveOlmV0Crds();
    const json::Value old = GetObject(Crd());
    ASSERT_OK(DeleteObject(Crd()));
    EXPECT_TRUE(Await(Crd(), [&](const json::Value& crd) {
      return json::At(crd, "metadata.uid") != json::At(old, "metadata.uid") &&
             ConditionOf(crd, "Established").starts_with("True");
    })) << "the status service did not install its own again";
  }

  static kube::Ref Crd() { return {kube::kCrdKind, "", "operatorconditions.operators.coreos.com"}; }

  void SetUp() override {
    ClusterTest::SetUp();
    static int count = 0;
    ns = fmt::format("conditions-{}", ++count);
    ASSERT_OK(Apply("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: " + ns));
  }

  kube::Ref Csv(const std::string& name) const {
    return {{"operators.coreos.com", "v1alpha1", "ClusterServiceVersion"}, ns, name};
  }
  kube::Ref Condition(const std::string& name = "v1") const { return {operator_condition::kKind, ns, name}; }
  kube::Ref Role() const { return {operator_condition::kRoleKind, ns, "v1"}; }
  kube::Ref Binding() const { return {operator_condition::kRoleBindingKind, ns, "v1"}; }
  kube::Ref Deployment(const std::string& name) const { return {{"apps", "v1", "Deployment"}, ns, name}; }

  // `metadata` and `rest` are members of YAML flow mappings.
  static absl::Status Make(const kube::Ref& ref, std::string_view metadata, std::string_view rest) {
    return ApplyObject(
        Yaml(fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: {}, namespace: {}, {}}}, {}}}",
                         ref.gvk.ApiVersion(), ref.gvk.kind, ref.name, ref.ns, metadata, rest)));
  }

  static std::string OwnedBy(const kube::Ref& owner) {
    return fmt::format("ownerReferences: [{{apiVersion: {}, kind: {}, name: {}, uid: '{}'}}]",
                       owner.gvk.ApiVersion(), owner.gvk.kind, owner.name,
                       json::Text(GetObject(owner), "metadata.uid"));
  }

  static constexpr std::string_view kPods =
      R"(selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
    spec: {serviceAccountName: pod, containers: [{name: c, image: i,
      env: [{name: OPERATOR_CONDITION_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}})";

  absl::Status MakeCsv(const std::string& name, std::string_view metadata = "",
                       std::string_view replaces = "") const {
    return Make(
        Csv(name), metadata,
        fmt::format(R"(spec: {{displayName: d, replaces: '{1}', install: {{strategy: deployment, spec: {{
      permissions: [{{serviceAccountName: granted, rules: []}}],
      deployments: [{{name: missing, spec: {{{0}}}}}, {{name: foreign, spec: {{{0}}}}}, {{name: own, spec: {{{0}}}}}]}}}}}})",
                    kPods, replaces));
  }

  absl::Status AsOperator(std::string_view patch) const {
    kube::Call call = kube::MergePatch(Condition(), json::Serialize(Yaml(patch)));
    call.impersonate.name = fmt::format("system:serviceaccount:{}:pod", ns);
    return Admin().Send(std::move(call)).status();
  }

  static std::string Saying(std::string_view status, std::string_view list = "conditions") {
    return fmt::format(
        "{{spec: {{{}: [{{type: Upgradeable, status: '{}', reason: Busy, message: migrating, "
        "lastTransitionTime: '2020-01-01T00:00:00Z'}}]}}}}",
        list, status);
  }

  static testing::AssertionResult AwaitField(const kube::Ref& ref, std::string_view path,
                                             std::string_view yaml) {
    return Await(ref, [&](const json::Value& object) {
      return !object.is_null() && json::At(object, path) == Yaml(yaml);
    });
  }

  testing::AssertionResult AwaitBinding() const {
    return AwaitField(Binding(), "subjects",
                      "[{kind: ServiceAccount, name: granted}, {kind: ServiceAccount, name: pod}]");
  }

  // Returns once the service has handled a CSV that is newer than all earlier changes.
  testing::AssertionResult AwaitLaterCsv(const std::string& name) const {
    EXPECT_OK(MakeCsv(name));
    return AwaitField({operator_condition::kRoleBindingKind, ns, name}, "roleRef.name", name);
  }

  std::string ns;
};

TEST_F(OperatorConditionTest, AnOperatorHoldsAndReleasesItsSuccessorWithTheRightsItWasGiven) {
  ASSERT_OK(MakeCsv("v1"));
  ASSERT_TRUE(Eventually([&] { return IsOk(AsOperator(Saying("False"))); }));
  ASSERT_TRUE(AwaitCondition(Condition(), "Upgradeable", "False Busy"));
  for (const auto& [name, replaces, phase] :
       {std::tuple("first", "gone", "Pending"), {"past", "v1", "Installing"}, {"v2", "v1", "Pending"}}) {
    ASSERT_OK(MakeCsv(name, "", replaces));
    ASSERT_OK(Patch(Csv(name), fmt::format("status: {{phase: {}}}", phase), "status"));
  }
  const std::string held = fmt::format(
      "{{phase: Pending, reason: OperatorConditionNotUpgradeable, message: "
      "'operator is not upgradeable: migrating (OperatorCondition {}/v1)'}}",
      ns);
  ASSERT_TRUE(AwaitField(Csv("v2"), "status", held));
  EXPECT_EQ(json::Text(GetObject(Csv("first")), "status.reason"), "");
  EXPECT_EQ(json::Text(GetObject(Csv("past")), "status.reason"), "");
  EXPECT_TRUE(AwaitField(Condition("v2"), "spec",
                         "{serviceAccounts: [granted, pod], deployments: [missing, foreign, own]}"));
  EXPECT_TRUE(Eventually([&] {
    return testing::AssertionResult(
        ListObjects({{"", "v1", "Event"}, ns, "", "reason=OperatorConditionNotUpgradeable"}).size() == 1);
  }));

  ASSERT_OK(Patch(Condition(), Saying("True", "overrides")));
  ASSERT_TRUE(AwaitField(Csv("v2"), "status", "{phase: Pending}"));
  ASSERT_OK(Patch(Condition(), "spec: {overrides: null}"));
  ASSERT_TRUE(AwaitField(Csv("v2"), "status", held));
  ASSERT_OK(AsOperator("{spec: {conditions: null}}"));
  EXPECT_TRUE(AwaitField(Csv("v2"), "status", "{phase: Pending}"));
}

TEST_F(OperatorConditionTest, ThePolicyLeavesTheOperatorOnlyItsConditions) {
  ASSERT_OK(MakeCsv("v1"));
  ASSERT_TRUE(AwaitBinding());
  // A new policy takes a moment to come into force.
  ASSERT_TRUE(Eventually([&] {
    EXPECT_OK(Patch(Condition(), Saying("False", "overrides")));
    const absl::Status removed = AsOperator("{spec: {overrides: null}}");
    return testing::AssertionResult(Message(removed).find("may change only") != std::string_view::npos)
           << removed;
  }));
  for (const std::string& patch :
       {Saying("True", "overrides"), std::string("{spec: {serviceAccounts: [other]}}"),
        std::string("{spec: {deployments: []}}"), std::string("{metadata: {ownerReferences: null}}")}) {
    EXPECT_THAT(AsOperator(patch), FailsWith("may change only")) << patch;
  }
  EXPECT_OK(AsOperator(Saying("True")));
}

TEST_F(OperatorConditionTest, RepairsItsObjectsAndThenRests) {
  ASSERT_OK(MakeCsv("v1"));
  ASSERT_TRUE(AwaitBinding());
  const std::string spec = fmt::format("spec: {{{}}}", kPods);
  ASSERT_OK(Make(Deployment("foreign"), "labels: {olm.managed: 'true'}", spec));
  ASSERT_OK(Make(Deployment("own"), "labels: {olm.managed: 'true'}, " + OwnedBy(Csv("v1")), spec));
  EXPECT_TRUE(Await(Deployment("own"), [](const json::Value& deployment) {
    return json::At(json::Items(deployment, "spec.template.spec.containers").at(0), "env") ==
           Yaml("[{name: OPERATOR_CONDITION_NAME, value: v1}]");
  }));
  EXPECT_EQ(json::Integer(GetObject(Deployment("foreign")), "metadata.generation"), 1);

  ASSERT_OK(Patch(Condition(), "spec: {serviceAccounts: [other]}"));
  EXPECT_TRUE(AwaitField(Condition(), "spec.serviceAccounts", "[granted, pod]"));
  const json::Value role = GetObject(Role());
  ASSERT_OK(Patch(Role(), "{\"rules\": [], \"metadata\": {\"labels\": null}}"));
  EXPECT_TRUE(AwaitField(Role(), "rules", json::Serialize(json::At(role, "rules"))));
  ASSERT_OK(DeleteObject(Binding()));
  EXPECT_TRUE(AwaitBinding());

  const AuditMark mark;
  ASSERT_OK(Patch(Csv("v1"), "metadata: {labels: {touched: again}}"));
  ASSERT_TRUE(AwaitLaterCsv("later"));
  EXPECT_THAT(mark.Work(), testing::Not(testing::Contains(testing::EndsWith(" v1"))));

  const json::Value old = GetObject(Condition());
  ASSERT_OK(DeleteObject(Condition()));
  EXPECT_TRUE(Await(Condition(), [&](const json::Value& object) {
    return !object.is_null() && json::At(object, "metadata.uid") != json::At(old, "metadata.uid");
  }));
}

TEST_F(OperatorConditionTest, AStrangersRoleIsLeftAloneAndTheOperatorIsStillHeard) {
  ASSERT_OK(Make(Role(), "", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"));
  const json::Value role = GetObject(Role());
  ASSERT_OK(MakeCsv("v1"));
  ASSERT_TRUE(Eventually([&] {
    return testing::AssertionResult(!ListObjects({{"", "v1", "Event"}, ns, "", "reason=Conflict"}).empty());
  }));
  ASSERT_OK(Patch(Condition(), Saying("False")));
  EXPECT_TRUE(AwaitCondition(Condition(), "Upgradeable", "False Busy"));
  EXPECT_EQ(GetObject(Role()), role);
  EXPECT_TRUE(GetObject(Binding()).is_null());

  ASSERT_OK(Make(Binding(), OwnedBy(Condition()),
                 "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wrong}"));
  ASSERT_OK(DeleteObject(Role()));
  EXPECT_TRUE(AwaitField(Binding(), "roleRef.name", "v1"));
}

TEST_F(OperatorConditionTest, CopiesAndCsvsThatAreBeingDeletedGetNone) {
  ASSERT_OK(MakeCsv("labelled", "labels: {olm.copiedFrom: ''}"));
  ASSERT_OK(MakeCsv("annotated", "annotations: {olm.operatorNamespace: elsewhere}"));
  ASSERT_OK(MakeCsv("v1", "finalizers: [example.com/wait]"));
  ASSERT_TRUE(AwaitBinding());
  ASSERT_OK(DeleteObject(Csv("v1")));
  ASSERT_TRUE(AwaitLaterCsv("later"));
  ASSERT_OK(DeleteObject(Condition()));
  EXPECT_TRUE(AwaitLaterCsv("latest"));
  for (const char* name : {"labelled", "annotated", "v1"})
    EXPECT_TRUE(GetObject(Condition(name)).is_null()) << name;
  ASSERT_OK(Patch(Csv("v1"), "metadata: {finalizers: null}"));
}

TEST_F(OperatorConditionTest, BesideOlmV0OnlyAnExtensionsIsAcknowledgedAndOnlyOnceItSpeaks) {
  ASSERT_TRUE(AwaitLaterCsv("before"));
  const auto pauses = [] { return CountInLog("status", "objects alone"); };
  const size_t before = pauses();
  ASSERT_OK(Make(Deployment("olm-operator"), "", fmt::format("spec: {{{}}}", kPods)));
  ASSERT_TRUE(Eventually([&] { return testing::AssertionResult(pauses() > before); }));

  ASSERT_OK(MakeCsv("v1"));
  ASSERT_OK(Patch(Condition("before"), Saying("False")));
  for (const char* name : {"silent", "speaking"})
    ASSERT_OK(Make(Condition(name), "labels: {chandler.dev/owner-uid: u}", "spec: {}"));
  ASSERT_OK(Patch(Condition("speaking"), Saying("False")));
  EXPECT_TRUE(AwaitCondition(Condition("speaking"), "Upgradeable", "False Busy"));
  for (const char* name : {"before", "silent", "v1"})
    EXPECT_TRUE(json::At(GetObject(Condition(name)), "status").is_null()) << name;
  EXPECT_TRUE(GetObject(Condition()).is_null());

  ASSERT_OK(DeleteObject(Deployment("olm-operator")));
  EXPECT_TRUE(AwaitCondition(Condition("before"), "Upgradeable", "False Busy"));
  EXPECT_TRUE(AwaitBinding());
}

TEST_F(OperatorConditionTest, InstalledOperatorsHoldTheClustersUpgradeOnlyWhereThereIsAClusterVersion) {
  const kube::Ref chandler = ClusterOperatorRef("chandler");
  const std::string limit = R"([{"type": "olm.maxOpenShiftVersion", "value": 4.10}])";
  const std::string properties =
      fmt::format(R"(operatorframework.io/properties: '{{"properties": {}}}')", limit);
  ASSERT_OK(MakeCsv("v1", fmt::format("annotations: {{{}}}", properties)));
  ASSERT_OK(
      MakeCsv("copy", fmt::format("annotations: {{olm.operatorNamespace: elsewhere, {}}}", properties)));
  const auto revision = [&](int number) {
    return kube::Ref{
        {"olm.operatorframework.io", "v1", "ClusterObjectSet"}, "", fmt::format("limited-{}", number)};
  };
  const auto add_revision = [&](int number, std::string_view state, std::string_view list) {
    return Make(
        revision(number),
        fmt::format("labels: {{olm.operatorframework.io/owner-kind: ClusterExtension, "
                    "olm.operatorframework.io/owner-name: limited}}, "
                    "annotations: {{olm.operatorframework.io/bundle-name: b{}, olm.properties: '{}'}}",
                    number, list),
        fmt::format("spec: {{revision: {}, lifecycleState: {}, collisionProtection: Prevent}}", number,
                    state));
  };
  ASSERT_OK(add_revision(1, "Active", limit));
  ASSERT_OK(add_revision(3, "Archived", "[]"));
  EXPECT_THAT(ConditionOf(GetObject(chandler), "Upgradeable"), testing::StartsWith("True"));

  ASSERT_OK(Apply(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterversions.config.openshift.io}
spec:
  group: config.openshift.io
  scope: Cluster
  names: {kind: ClusterVersion, plural: clusterversions}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.10.2}}}
)"));
  const std::string blocked = "False InstalledOLMOperators_IncompatibleOperatorsInstalled";
  EXPECT_TRUE(AwaitCondition(chandler, "Upgradeable", blocked,
                             R"(4.11: bundle "b1" for ClusterExtension "limited".)"));
  EXPECT_THAT(
      ConditionOf(GetObject(chandler), "Upgradeable"),
      testing::AllOf(testing::HasSubstr(ns + "/v1 is 4.10"), testing::Not(testing::HasSubstr("/copy"))));
  const kube::Ref version = {{"config.openshift.io", "v1", "ClusterVersion"}, "", "version"};
  ASSERT_OK(Patch(version, "status: {desired: {version: 4.9.0}}"));
  EXPECT_TRUE(AwaitCondition(chandler, "Upgradeable", "True"));
  ASSERT_OK(Patch(version, "status: {desired: {version: 4.11.0}}"));
  EXPECT_TRUE(AwaitCondition(chandler, "Upgradeable", blocked, "4.12"));

  Kill("watcher");
  ASSERT_OK(DeleteObject(Csv("v1")));
  Start("watcher");
  EXPECT_TRUE(AwaitCondition(chandler, "Upgradeable", blocked, "Upgradeable: Found ClusterExtensions"));
  ASSERT_OK(add_revision(2, "Active", "[]"));
  EXPECT_TRUE(AwaitCondition(chandler, "Upgradeable", "True"));

  ASSERT_OK(add_revision(4, "Active", "["));
  EXPECT_TRUE(
      AwaitCondition(chandler, "Upgradeable", "False InstalledOLMOperators_FailureGettingExtensionMetadata"));
  EXPECT_THAT(ConditionOf(GetObject(chandler), "Degraded"), testing::StartsWith("False"));
  ASSERT_OK(DeleteObject({kube::kCrdKind, "", "clusterversions.config.openshift.io"}));
  EXPECT_TRUE(AwaitCondition(chandler, "Upgradeable", "True"));
  for (int number = 1; number <= 4; ++number) EXPECT_OK(DeleteObject(revision(number)));
}

}  // namespace
}  // namespace chandler::test
