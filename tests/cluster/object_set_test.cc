#include <absl/strings/escaping.h>

#include "libs/common/base/clock.h"
#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

// ClusterObjectSets that users create themselves.
class ObjectSetTest : public ExtensionTest {
 protected:
  // `phases` holds each phase's entries. `spec` is more of the spec, in flow style without its braces.
  kube::Ref Create(int number, const std::vector<std::string>& phases,
                   std::string_view spec = "collisionProtection: Prevent", std::string_view labels = "") {
    std::vector<std::string> listed;
    listed.reserve(phases.size());
    for (const std::string& entries : phases)
      listed.push_back(fmt::format("{{name: p{}, objects: [{}]}}", listed.size(), entries));
    EXPECT_OK(
        Apply(fmt::format("apiVersion: olm.operatorframework.io/v1\nkind: ClusterObjectSet\nmetadata: "
                          "{{name: {}, labels: {{test: {}, {}}}}}\n"
                          "spec: {{lifecycleState: Active, revision: {}, phases: [{}], {}}}",
                          Set(number).name, name, labels, number, fmt::join(listed, ","), spec)));
    return Set(number);
  }

  std::string Manifest(std::string_view kind, std::string_view object_name, std::string_view rest,
                       std::string_view api_version = "v1") const {
    return fmt::format(
        "{{apiVersion: {}, kind: {}, metadata: {{name: {}, namespace: {}, labels: {{probed: {}}}}}, {}}}",
        api_version, kind, object_name, name, object_name, rest);
  }
  std::string Entry(std::string_view kind, std::string_view object_name, std::string_view rest = "") const {
    return "{object: " + Manifest(kind, object_name, rest) + "}";
  }
  std::string DeploymentManifest(std::string_view object_name, std::string_view image) const {
    return Manifest(
        "Deployment", object_name,
        fmt::format(
            "spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, "
            "spec: {{containers: [{{name: c, image: {}}}]}}}}}}",
            image),
        "apps/v1");
  }
  static std::string Probe(std::string_view object_name, std::string_view assertion) {
    return fmt::format(
        "{{selector: {{type: Label, label: {{matchExpressions: [{{key: probed, operator: In, values: "
        "[{}]}}]}}}}, assertions: [{}]}}",
        object_name, assertion);
  }
  static std::string Probed(const std::vector<std::string>& probes) {
    return fmt::format("collisionProtection: Prevent, progressionProbes: [{}]", fmt::join(probes, ","));
  }
  kube::Ref Map(const std::string& object_name) const { return Namespaced("v1", "ConfigMap", object_name); }

  absl::Status StoreInSecret(const std::string& manifest, bool immutable) const {
    return Apply(
        Manifest("Secret", "content",
                 fmt::format("immutable: {}, data: {{map: {}, app: {}}}", immutable,
                             absl::Base64Escape(json::Serialize(Yaml(manifest))),
                             absl::Base64Escape(json::Serialize(Yaml(DeploymentManifest("app", "x")))))));
  }
  std::string SecretEntries() const {
    return fmt::format(
        "{{ref: {{name: content, namespace: {0}, key: map}}}}, {{ref: {{name: content, namespace: {0}, key: "
        "app}}}}",
        name);
  }
};

TEST_F(ObjectSetTest, AnUnboundClaimHoldsTheNextPhaseAndIsKeptAsData) {
  const kube::Ref set = Create(
      1,
      {Entry("PersistentVolumeClaim", "test-pvc",
             "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
       Entry("ConfigMap", "next")},
      Probed({"{selector: {type: GroupKind, groupKind: {group: '', kind: PersistentVolumeClaim}}, "
              "assertions: [{type: FieldValue, fieldValue: {fieldPath: status.phase, value: Bound}}]}"}));
  ASSERT_TRUE(AwaitCondition(set, "Available", "False"));
  EXPECT_EQ(ConditionOf(GetObject(set), "Available"),
            "False ProbeFailure: Object PersistentVolumeClaim.v1 " + name +
                R"(/test-pvc: value at key "status.phase" != "Bound"; expected: "Bound" got: "Pending")");
  EXPECT_EQ(UidOf(Map("next")), "absent");

  const kube::Ref claim = Namespaced("v1", "PersistentVolumeClaim", "test-pvc");
  ASSERT_OK(Patch(claim, "{status: {phase: Bound}}", "status"));
  ASSERT_TRUE(AwaitCondition(set, "Available", "True ProbesSucceeded"));
  EXPECT_NE(UidOf(Map("next")), "absent");
  ASSERT_OK(DeleteObject(set));
  ASSERT_TRUE(AwaitGone(set));
  EXPECT_EQ(UidOf(Map("next")), "absent");
  EXPECT_TRUE(json::Members(GetObject(claim), "metadata.annotations").contains("chandler.dev/released"));
}

TEST_F(ObjectSetTest, EachKindOfProbeGatesItsPhase) {
  const auto probes = [&](std::string_view wanted) {
    return Probed(
        {Probe("first",
               fmt::format("{{type: FieldValue, fieldValue: {{fieldPath: data.foo, value: {}}}}}", wanted)),
         Probe("second", "{type: FieldsEqual, fieldsEqual: {fieldA: data.a, fieldB: data.b}}"),
         Probe("pod", "{type: ConditionEqual, conditionEqual: {type: Ready, status: 'True'}}")});
  };
  const std::vector<std::string> phases = {
      Entry("ConfigMap", "first", "data: {foo: foo}"), Entry("ConfigMap", "second", "data: {a: x, b: x}"),
      Entry("Pod", "pod", "spec: {containers: [{name: c, image: x}]}"), Entry("ConfigMap", "last")};
  const kube::Ref set = Create(1, phases, probes("bar"));
  ASSERT_TRUE(AwaitCondition(set, "Available",
                             "False ProbeFailure: Object ConfigMap.v1 " + name +
                                 R"(/first: value at key "data.foo" != "bar"; expected: "bar" got: "foo")"));
  EXPECT_EQ(UidOf(Map("second")), "absent");

  Create(1, phases, probes("foo"));
  ASSERT_TRUE(AwaitCondition(set, "Available", "False ProbeFailure", "Object Pod.v1"));
  EXPECT_EQ(UidOf(Map("last")), "absent");
  ASSERT_OK(Patch(Namespaced("v1", "Pod", "pod"), "{status: {conditions: [{type: Ready, status: 'True'}]}}",
                  "status"));
  EXPECT_TRUE(AwaitCondition(set, "Succeeded", "True"));
  EXPECT_NE(UidOf(Map("last")), "absent");
}

TEST_F(ObjectSetTest, ContentInASecretMustBeImmutableAndStayTheSame) {
  const std::string original = Manifest("ConfigMap", "stored", "data: {a: original}");
  const kube::Ref secret = Namespaced("v1", "Secret", "content");
  ASSERT_OK(StoreInSecret(original, false));
  const kube::Ref set = Create(1, {SecretEntries()});
  ASSERT_TRUE(AwaitCondition(set, "Progressing", "False Blocked",
                             "must have immutable set to true): " + name + "/content"));
  ASSERT_OK(StoreInSecret(original, true));
  ASSERT_TRUE(AwaitCondition(set, "Progressing", "True Succeeded"));
  EXPECT_NE(UidOf(Namespaced("apps/v1", "Deployment", "app")), "absent");
  EXPECT_THAT(json::Text(json::Items(GetObject(set), "status.observedPhases").at(0), "digest"),
              testing::StartsWith("sha256:"));

  ASSERT_OK(DeleteObject(secret));
  ASSERT_OK(StoreInSecret(Manifest("ConfigMap", "stored", "data: {a: forged}"), true));
  ASSERT_TRUE(AwaitCondition(set, "Progressing", "False Blocked",
                             R"(resolved content of 1 phase(s) has changed: phase "p0")"));
  EXPECT_EQ(json::Text(GetObject(Map("stored")), "data.a"), "original");
  ASSERT_OK(DeleteObject(secret));
  ASSERT_OK(StoreInSecret(original, true));
  EXPECT_TRUE(AwaitCondition(set, "Progressing", "True Succeeded"));
  EXPECT_TRUE(AwaitQuiet());
}

TEST_F(ObjectSetTest, CollisionProtectionDecidesWhatMayBeTakenOver) {
  ASSERT_OK(Apply(Manifest("ConfigMap", "free", "data: {by: them}")));
  ASSERT_OK(Apply(Manifest("ConfigMap", "controlled", "data: {by: them}")));
  ASSERT_OK(Patch(Map("controlled"), fmt::format("{{metadata: {{ownerReferences: [{{apiVersion: v1, kind: "
                                                 "Namespace, name: {}, uid: {}, controller: true}}]}}}}",
                                                 name, UidOf({{"", "v1", "Namespace"}, "", name}))));
  struct Case {
    std::string protection, object, outcome;
  };
  const std::vector<Case> cases = {
      {"Prevent", "free", "True Retrying: revision object collisions"},
      {"IfNoController", "controlled", "True Retrying: revision object collisions"},
      {"IfNoController", "free", "True Succeeded"},
      {"None", "controlled", "True Succeeded"}};
  int number = 0;
  for (const Case& c : cases) {
    SCOPED_TRACE(c.protection + " " + c.object);
    const kube::Ref set = Create(++number, {Entry("ConfigMap", c.object, "data: {by: us}")},
                                 "collisionProtection: " + c.protection);
    ASSERT_TRUE(AwaitCondition(set, "Progressing", c.outcome));
    EXPECT_EQ(json::Text(GetObject(Map(c.object)), "data.by"), c.outcome == "True Succeeded" ? "us" : "them");
  }
  EXPECT_FALSE(
      json::Flag(json::Items(GetObject(Map("controlled")), "metadata.ownerReferences").at(0), "controller"));
}

TEST_F(ObjectSetTest, ASiblingTakesOverAndAPhaseIsNeverHalfApplied) {
  const std::string sibling = "olm.operatorframework.io/owner-name: " + name;
  const std::string prevent = "collisionProtection: Prevent";
  ASSERT_TRUE(AwaitCondition(
      Create(1, {Entry("ConfigMap", "shared") + "," + Entry("ConfigMap", "old")}, prevent, sibling),
      "Succeeded", "True"));
  const std::string shared = UidOf(Map("shared"));
  ASSERT_TRUE(AwaitCondition(
      Create(2,
             {Entry("ConfigMap", "early") + "," + Entry("Service", "bad", "spec: {ports: [{port: 99999}]}")},
             prevent, sibling),
      "Progressing", "True Retrying: phase 0 validation error", "spec.ports[0].port"));
  EXPECT_EQ(UidOf(Map("early")), "absent");
  ASSERT_TRUE(
      AwaitCondition(Create(3, {Entry("ConfigMap", "shared")}, prevent, sibling), "Succeeded", "True"));
  ASSERT_TRUE(AwaitCondition(Set(1), "Progressing", "False Archived"));
  EXPECT_EQ(UidOf(Map("old")), "absent");
  EXPECT_EQ(UidOf(Map("shared")), shared);
}

TEST_F(ObjectSetTest, OrphanDeletionLeavesTheObjectsEvenIfTheResolverMissesIt) {
  const kube::Ref set = Create(1, {Entry("ConfigMap", "stays")});
  ASSERT_TRUE(AwaitCondition(set, "Succeeded", "True"));
  Kill("resolver");
  ASSERT_OK(DeleteWith(set, "Orphan"));
  EXPECT_TRUE(Await(
      set, [](const json::Value& object) { return json::Items(object, "metadata.finalizers").size() == 1; }));
  Start("resolver");
  ASSERT_TRUE(AwaitGone(set));
  EXPECT_NE(UidOf(Map("stays")), "absent");
}

// One test, because each case has to wait out a real minute.
TEST_F(ObjectSetTest, AMissedDeadlineIsReportedAndWorkGoesOn) {
  for (const auto& [plural, spec] :
       {std::pair{"clusterextensions", "spec"},
        {"clusterobjectsets", "spec"},
        {"clusterobjectdeployments", "spec/properties/template/properties/spec"}}) {
    ASSERT_OK(Admin().Send(kube::JsonPatch(
        {kube::kCrdKind, "", fmt::format("{}.olm.operatorframework.io", plural)},
        fmt::format(
            R"([{{"op": "replace", "value": 1, "path": "/spec/versions/0/schema/openAPIV3Schema/properties/{}/properties/progressDeadlineMinutes/minimum"}}])",
            spec))));
  }
  Serve({NeverReady(Sample("1.0.2"))});
  ASSERT_TRUE(AwaitQuiet());
  Request("{}", "{progressDeadlineMinutes: 1}");
  const auto slow = [&](int number, const std::string& app) {
    return Create(number,
                  {Entry("ConfigMap", app) + ", {object: " + DeploymentManifest(app, "never-ready") + "}"},
                  "progressDeadlineMinutes: 1, " +
                      Probed({"{selector: {type: GroupKind, groupKind: {group: apps, kind: Deployment}}, "
                              "assertions: [{type: ConditionEqual, conditionEqual: {type: Available, status: "
                              "'True'}}]}"}));
  };
  const kube::Ref late = slow(11, "late");
  const kube::Ref abandoned = slow(12, "abandoned");
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True RollingOut: Revision 1.0.2 is rolling out."));
  const absl::Time created =
      ParseTimestamp(json::Text(GetObject(Set(1)), "metadata.creationTimestamp")).value();
  absl::SleepFor(created + absl::Seconds(50) - absl::Now());

  const std::string overdue =
      "False ProgressDeadlineExceeded: Revision has not rolled out for 1 minute(s). Last status: Revision "
      "1.0.2 is rolling out.";
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", overdue));
  EXPECT_GE(absl::Now(), created + absl::Minutes(1));
  EXPECT_EQ(ConditionOf(GetObject(Set(1)), "Progressing"), overdue);

  ASSERT_TRUE(AwaitCondition(late, "Progressing", "False ProgressDeadlineExceeded"));
  ASSERT_OK(Patch(Namespaced("apps/v1", "Deployment", "late"),
                  "{status: {observedGeneration: 1, conditions: [{type: Available, status: 'True'}]}}",
                  "status"));
  EXPECT_TRUE(AwaitCondition(late, "Progressing", "True Succeeded"));

  ASSERT_TRUE(AwaitCondition(abandoned, "Progressing", "False ProgressDeadlineExceeded"));
  ASSERT_OK(Patch(abandoned, "{spec: {lifecycleState: Archived}}"));
  ASSERT_TRUE(AwaitCondition(abandoned, "Progressing", "False Archived"));
  EXPECT_EQ(UidOf(Map("abandoned")), "absent");
  EXPECT_EQ(UidOf(Namespaced("apps/v1", "Deployment", "abandoned")), "absent");
}

}  // namespace
}  // namespace chandler::test
