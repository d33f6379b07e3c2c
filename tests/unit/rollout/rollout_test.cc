#include <rapidcheck.h>

#include "services/resolver/rollout/field_set.h"
#include "services/resolver/rollout/fresh_secrets.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/ownership.h"
#include "services/resolver/rollout/packing.h"
#include "services/resolver/rollout/probes.h"
#include "services/resolver/rollout/progress.h"
#include "services/resolver/rollout/rights.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/yaml.h"

namespace chandler::rollout {
namespace {

using testing::ElementsAre;

using test::Yaml;

TEST(JudgeTest, OnlyOurOwnAndUnprotectedObjectsAreTaken) {
  const Claimant claimant = {{"ClusterExtension", "a", "uid"}, 3, "package", {"uid"}, {2, 4}};
  const auto held = [](const Owner& owner, const char* revision) {
    return kube::Object{.labels = owner.Labels(), .annotations = {{kRevisionAnnotation, revision}}};
  };
  const Owner stranger = {"ClusterExtension", "b", "other"};
  struct Case {
    std::string name;
    kube::Object live;
    Protection protection;
    Verdict::Kind want;
  };
  const std::vector<Case> cases = {
      {"ours", held(claimant.owner, "3"), Protection::kPrevent, Verdict::kOurs},
      {"an older sibling's", held(claimant.owner, "2"), Protection::kPrevent, Verdict::kAdopt},
      {"a newer sibling's", held(claimant.owner, "4"), Protection::kNone, Verdict::kNewer},
      {"a deleted newer sibling's", held(claimant.owner, "9"), Protection::kPrevent, Verdict::kAdopt},
      {"an earlier namesake's", held({"ClusterExtension", "a", "old"}, "7"), Protection::kPrevent,
       Verdict::kAdopt},
      {"a stranger's at our number", held(stranger, "3"), Protection::kIfNoController, Verdict::kCollide},
      {"a stranger's, unprotected", held(stranger, "3"), Protection::kNone, Verdict::kAdopt},
      {"a CSV's", {.labels = {{"olm.owner", "csv"}}}, Protection::kNone, Verdict::kCollide},
      {"nobody's", {}, Protection::kPrevent, Verdict::kCollide},
      {"nobody's, if no controller", {}, Protection::kIfNoController, Verdict::kAdopt},
      {"released by our package",
       {.annotations = {{kReleasedAnnotation, "package"}}},
       Protection::kPrevent,
       Verdict::kAdopt},
      {"released by another",
       {.annotations = {{kReleasedAnnotation, "x"}}},
       Protection::kIfNoController,
       Verdict::kCollide},
      {"ours without labels",
       {.annotations = {{kRevisionAnnotation, "3"}, {kContentHashAnnotation, "hash"}}},
       Protection::kPrevent,
       Verdict::kOurs},
  };
  for (const Case& c : cases) EXPECT_EQ(Judge(c.live, claimant, c.protection, "hash").kind, c.want) << c.name;
}

TEST(FieldSetTest, ALostFieldIsDriftAndAnUndeclaredOneIsNot) {
  const json::Value object = Yaml(R"({apiVersion: v1, kind: Service, metadata: {name: a, labels: {k: v}},
      spec: {selector: {a: b}, ports: [{port: 80, name: web}], unset: null, empty: {}, tags: [x]}})");
  const std::string whole =
      R"({"f:metadata":{"f:labels":{"f:k":{}}},"f:spec":{"f:selector":{},"f:tags":{"v:\"x\"":{}},)"
      R"("f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:name":{},"f:port":{}}}}})";
  EXPECT_TRUE(CoversDeclaredFields(Yaml(whole), object));
  for (const auto& [lost, instead] : TextMap{{R"("f:name":{},)", ""},
                                             {R"("f:selector":{},)", ""},
                                             {"f:k", "f:other"},
                                             {"80", "81"},
                                             {R"(\"x\")", R"(\"y\")"}}) {
    std::string set = whole;
    EXPECT_FALSE(CoversDeclaredFields(Yaml(set.replace(set.find(lost), lost.size(), instead)), object))
        << lost;
  }
  EXPECT_FALSE(CoversDeclaredFields(nullptr, object));
}

TEST(ProbesTest, DefaultsKnowWhenWorkloadsAreReady) {
  const kube::Gvk deployment = {"apps", "v1", "Deployment"};
  const kube::Gvk stateful = {"apps", "v1", "StatefulSet"};
  const Probes probes = Probes::Parse(DefaultProbes(std::vector{deployment, stateful})).value();
  const std::string available = "conditions: [{type: Available, status: 'True'}]";
  struct Case {
    kube::Gvk gvk;
    std::string fields;
    std::vector<std::string> want;
  };
  const std::vector<Case> cases = {
      {deployment, "{}", {"missing .status.conditions"}},
      {deployment, "status: {" + available + "}", {}},
      {deployment, "status: {observedGeneration: 1, " + available + "}", {".status outdated"}},
      {deployment,
       "status: {replicas: 2, updatedReplicas: 1, conditions: []}",
       {R"("status.updatedReplicas" != "status.replicas" expected: 1 got: 2)",
        R"(missing .status.condition["Available"])"}},
      {stateful, "{spec: {replicas: 1}, status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1}}", {}},
      {stateful,
       "{spec: {replicas: 1}}",
       {R"("spec.replicas" != "status.readyReplicas" expected: 1 got: 0)"}},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(probes.Failures(c.gvk, {.generation = 2, .fields = json::Serialize(Yaml(c.fields))}), c.want)
        << c.fields;
  }
}

std::vector<std::string> PhaseSizes(const Packed& packed) {
  std::vector<std::string> phases;
  for (const json::Value& phase : json::Items(packed.deployment_template, "spec.phases")) {
    phases.push_back(fmt::format("{} {}", json::Text(phase, "name"), json::Items(phase, "objects").size()));
  }
  return phases;
}

TEST(PackTest, SetsTheConditionsObjectsApartWhileThereArePhasesToSpare) {
  std::vector<json::Value> objects;
  const auto add = [&](std::string_view group, std::string_view kind, std::string_view name) {
    objects.push_back(Yaml(fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: {}, namespace: n}}}}",
                                       group, kind, name)));
  };
  add("operators.coreos.com/v2", "OperatorCondition", "a.v1");
  add("v1", "ConfigMap", "a.v1");
  for (const char* name : {"a.v1", "other"}) {
    for (const char* kind : {"Role", "RoleBinding"}) add("rbac.authorization.k8s.io/v1", kind, name);
  }
  const PackingOptions options = {.owner = {"ClusterExtension", "a", "uid"}, .secret_namespace = "system"};
  EXPECT_THAT(PhaseSizes(Pack(objects, options).value()),
              ElementsAre("configuration 1", "roles 1", "bindings 1", "condition 1", "condition-role 1",
                          "condition-binding 1"));
  for (int i = 0; i < 850; ++i) add("v1", "Service", fmt::format("s{}", i));
  EXPECT_THAT(PhaseSizes(Pack(objects, options).value()),
              testing::AllOf(testing::SizeIs(20), testing::Contains("roles 2")));
}

TEST(PackTest, SplitsLargePhasesAndDoesNotDependOnOrder) {
  std::vector<json::Value> objects = {
      Yaml("{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, uid: x}, status: {}}")};
  for (int i = 0; i < 51; ++i) {
    objects.push_back(
        Yaml(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m{}}}, data: {{a: {}}}}}", i,
                         std::string(20'000, 'x'))));
  }
  const PackingOptions options = {.owner = {"ClusterExtension", "a", "uid"}, .secret_namespace = "system"};
  const Packed packed = Pack(objects, options).value();
  EXPECT_THAT(PhaseSizes(packed), ElementsAre("configuration 50", "configuration-2 1", "deploy 1"));
  EXPECT_EQ(packed.secrets.size(), 2);
  std::ranges::reverse(objects);
  EXPECT_EQ(Pack(objects, options).value().deployment_template, packed.deployment_template);

  objects.resize(1001, objects.front());
  EXPECT_THAT(Pack(objects, options), test::FailsWith("a revision has 1 to 20"));
}

TEST(FreshSecretsTest, GivesEachOnceAndDropsTheOldestWhenFull) {
  FreshSecrets fresh;
  const std::string mebibyte(size_t{1} << 20, 'x');
  for (const char* uid : {"a", "b", "c", "d", "e"}) fresh.Keep(uid, mebibyte);
  EXPECT_EQ(fresh.Take("a"), "");
  EXPECT_EQ(fresh.Take("b").size(), mebibyte.size());
  EXPECT_EQ(fresh.Take("b"), "");
  fresh.Keep("f", "{}");
  EXPECT_EQ(fresh.Take("c").size(), mebibyte.size());
  EXPECT_EQ(fresh.Take("f"), "{}");
}

TEST(InventoryTest, ReadsBackWhatWasWritten) {
  EXPECT_TRUE(rc::check([] {
    const auto word = rc::gen::container<std::string>(rc::gen::inRange(' ', '~'));
    Inventory inventory(*rc::gen::inRange(0, 4));
    for (std::vector<kube::Ref>& phase : inventory) {
      for (int i = *rc::gen::inRange(0, 4); i > 0; --i)
        phase.push_back({{*rc::gen::element<std::string>("", "apps"), "v1", *word}, *word, *word});
    }
    RC_ASSERT(ReadInventory(WriteInventory(inventory)).value() == inventory);
  }));
  EXPECT_THAT(ReadInventory("[[[1]]]"), test::FailsWith("malformed"));
}

TEST(ProgressTest, TheDeadlineCountsUntilTheFirstSuccess) {
  const absl::Time created = absl::FromUnixSeconds(1000);
  Revision revision(kube::Object{
      .created = created,
      .fields = R"({"spec":{"revision":1,"lifecycleState":"Active","progressDeadlineMinutes":10}})"});
  const auto reason = [&](Progress::State state, int minutes) {
    revision.stored_conditions =
        RevisionConditions(revision, {state, "why"}, created + absl::Minutes(minutes));
    return conditions::Find(revision.stored_conditions, kProgressing)->reason;
  };
  EXPECT_EQ(reason(Progress::kProbeFailing, 9), "RollingOut");
  EXPECT_EQ(reason(Progress::kRetrying, 10), "ProgressDeadlineExceeded");
  EXPECT_EQ(reason(Progress::kBlocked, 11), "Blocked");
  EXPECT_EQ(reason(Progress::kReady, 12), "Succeeded");
  EXPECT_EQ(reason(Progress::kProbeFailing, 13), "RollingOut");
  EXPECT_TRUE(revision.succeeded());
}

TEST(RightsTest, ARoleNeedsItsRulesUnlessItMayBeEscalatedAndBound) {
  const std::vector<json::Value> objects = {
      Yaml(R"({apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r},
      rules: [{apiGroups: [apps], resources: [deployments, deployments/scale], verbs: [get, update]}, {nonResourceURLs: [/metrics], verbs: [get]}]})")};
  const kube::Resource roles = {.plural = "clusterroles"};
  const auto missing = [&](std::string_view review) {
    const json::Value status = Yaml(review);
    return MissingRights(objects, {[&](const std::string&) -> const json::Value& { return status; },
                                   [&](const kube::Gvk&) { return &roles; }});
  };
  EXPECT_THAT(missing(R"({nonResourceRules: [{nonResourceURLs: ["/m*"], verbs: [get]}], resourceRules: [
      {apiGroups: ["*"], resources: [clusterroles], resourceNames: [r], verbs: [get, patch]}, {apiGroups: [apps], resources: ["*/scale"], verbs: ["*"]}]})"),
              ElementsAre(R"(clusterroles.rbac.authorization.k8s.io "r": create, delete)",
                          "deployments.apps: get, update"));
  EXPECT_THAT(missing(R"({resourceRules: [{apiGroups: ["*"], resources: [clusterroles], verbs: ["*"]}]})"),
              ElementsAre());
  EXPECT_THAT(missing("{incomplete: true}"), ElementsAre());
}

}  // namespace
}  // namespace chandler::rollout
