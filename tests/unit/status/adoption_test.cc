#include <deque>
#include <random>

#include "libs/common/json/documents.h"
#include "services/status/adoption/inventory.h"
#include "services/status/adoption/ledger.h"
#include "services/status/adoption/olm_v0.h"
#include "tests/support/base/matchers.h"

namespace chandler::adoption {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// An object as a test describes it. Its uid is its name.
struct Thing {
  std::string kind;
  std::string name;
  std::string rest = "{}";  // YAML: the spec, the status and more metadata.
  Names theirs;             // Operators' labels that someone else wrote.
  Names ours;
  std::string ns = "a";

  std::string Id() const { return IdOf(kind, ns, name); }

  Component Read() const {
    json::Value object = json::ParseDocument(rest).value();
    json::Object& metadata = json::Edit(object, "metadata");
    metadata["name"] = name;
    metadata["uid"] = name;
    metadata["namespace"] = ns;
    json::Value applied;
    for (const std::string& label : theirs) json::Edit(object, "metadata.labels")[LabelKey(label)] = "any";
    for (const std::string& label : ours) {
      json::Edit(object, "metadata.labels")[LabelKey(label)] = "";
      json::Edit(applied, "f:metadata.f:labels")["f:" + LabelKey(label)] = json::Object();
    }
    kube::Object read = kube::ReadObject(json::Serialize(object), KindNamed(kind).projection).value();
    if (!ours.empty()) read.managed_fields = json::Serialize(applied);
    return {&KindNamed(kind), std::make_shared<kube::Object>(std::move(read))};
  }
};

// Takes the steps that the ledger asks for, as the API server would.
struct World {
  void Put(const Thing& thing) {
    things.insert_or_assign(thing.Id(), thing);
    for (std::string& id : ledger.Put(thing.Id(), thing.Read()).objects) woken.push_back(std::move(id));
  }

  // Gives "NAME+LABEL" and "NAME-LABEL" for what it changed, sorted.
  std::vector<std::string> Settle() {
    std::vector<std::string> changes;
    for (; !woken.empty() && turns < 100'000; woken.pop_front(), ++turns) {
      const Step step = ledger.StepFor(woken.front());
      if (step.empty()) continue;
      if (!step.warning.empty()) {
        warnings.push_back(step.warning);
        ledger.MarkWarned(woken.front(), step.warning);
      }
      Thing thing = things.at(woken.front());
      thing.ours = step.apply.value_or(thing.ours);
      for (const std::string& name : step.remove) {
        thing.ours.erase(name);
        thing.theirs.erase(name);
      }
      const Names before = OperatorsOf(*step.component.object);
      const Names after = OperatorsOf(*thing.Read().object);
      for (const std::string& name : after)
        if (!before.contains(name)) changes.push_back(thing.name + "+" + name);
      for (const std::string& name : before)
        if (!after.contains(name)) changes.push_back(thing.name + "-" + name);
      Put(thing);
    }
    std::ranges::sort(changes);
    return changes;
  }

  Ledger ledger;
  std::map<std::string, Thing> things;
  std::deque<std::string> woken;
  std::vector<std::string> warnings;
  int turns = 0;
};

constexpr char kCsv[] = "ClusterServiceVersion";
constexpr char kCrd[] = "CustomResourceDefinition";

Thing Sub(std::string name, std::string_view package, std::string_view status = "{}") {
  return {"Subscription", std::move(name),
          fmt::format("{{spec: {{name: '{}'}}, status: {}}}", package, status)};
}

std::string OwnedBy(std::string_view uid, std::string_view kind = kCsv) {
  return fmt::format("metadata: {{ownerReferences: [{{uid: {}, kind: {}}}]}}", uid, kind);
}

TEST(AdoptionTest, NamesAreCutToFitALabel) {
  const auto as = [](size_t count) { return std::string(count, 'a'); };
  const std::pair<std::string, std::string> cases[] = {{"etcd.team-a", "etcd.team-a"},
                                                       {as(58) + ".prod", as(58) + ".prod"},
                                                       {as(60) + ".prod", as(60) + ".pr"},
                                                       {as(62) + ".prod", as(62)},
                                                       {as(60) + "_-.prod", as(60)}};
  for (const auto& [name, want] : cases) EXPECT_EQ(FitToLabel(name).value_or("error"), want);
  EXPECT_THAT(FitToLabel(""), FailsWith("cannot generate component label key: empty name field"));
  for (const std::string& name : {std::string(70, '-'), std::string("a b.c"), std::string("a/b.c")})
    EXPECT_THAT(FitToLabel(name), FailsWith("cannot generate component label key: unsupported name field"));
}

TEST(AdoptionTest, EachLabelIsWrittenOnceWhateverTheOrderOfEvents) {
  const std::string by_label =
      "metadata: {labels: {olm.owner: csv, olm.owner.namespace: a, olm.owner.kind: ClusterServiceVersion}}";
  const std::string crds =
      "spec: {customresourcedefinitions: {owned: [{name: crd}, {name: missing}], required: [{name: other}]}}";
  const std::string new_plan = "{installPlanRef: {namespace: a, name: new}}";
  const Thing csv = {kCsv, "csv", "{}", {"p.a"}};
  const Thing old_plan = {"InstallPlan", "old", "{}", {"p.a"}};
  struct Case {
    std::string name;
    std::vector<Thing> things;
    std::vector<std::string> want;
  };
  const std::vector<Case> cases = {
      {"a Subscription reaches everything",
       {Sub("sub", "p", "{installedCSV: csv, installPlanRef: {namespace: a, name: new}}"),
        {kCsv, "csv"},
        {"InstallPlan", "new"},
        {"Secret", "x", OwnedBy("csv")}},
       {"csv+p.a", "new+p.a", "sub+p.a", "x+p.a"}},
      {"no package", {Sub("sub", "", "{installedCSV: csv}"), {kCsv, "csv"}}, {}},
      {"no spec", {{"Subscription", "sub"}}, {}},
      {"no namespace", {{"Subscription", "sub", "spec: {name: p}", {}, {}, ""}}, {"sub+p"}},
      {"the current CSV, and one elsewhere",
       {Sub("sub", "p", "{currentCSV: csv, installedCSV: far}"),
        {kCsv, "csv"},
        {kCsv, "far", "{}", {}, {}, "b"}},
       {"sub+p.a"}},
      {"an earlier CSV",
       {Sub("sub", "p", "{installedCSV: v2}"), {kCsv, "v1", "{}", {}, {"p.a"}}},
       {"sub+p.a"}},
      {"a key with a value", {csv, {"Role", "x", OwnedBy("csv"), {"p.a"}}}, {}},
      {"earlier plans, in the reference's namespace only",
       {Sub("sub", "p", "{installPlanRef: {namespace: b, name: missing}}"),
        old_plan,
        {"InstallPlan", "far", "{}", {"p.a", "q.a"}, {}, "b"},
        {"InstallPlan", "mine", "{}", {}, {"p.a"}, "b"}},
       {"far-p.a", "mine-p.a", "sub+p.a"}},
      {"no plan reference", {Sub("sub", "p"), old_plan}, {"sub+p.a"}},
      {"a shared plan",
       {Sub("s1", "p", new_plan), Sub("s2", "q", new_plan), {"InstallPlan", "new"}},
       {"new+p.a", "new+q.a", "s1+p.a", "s2+q.a"}},
      {"two plans under one key",
       {Sub("s1", "p", new_plan),
        Sub("s2", "p", "{installPlanRef: {namespace: a, name: old}}"),
        old_plan,
        {"InstallPlan", "new"}},
       {"new+p.a", "s1+p.a", "s2+p.a"}},
      {"a copy by reason",
       {{kCsv, "csv", "status: {reason: Copied}", {"p.a", "q.a"}}, {"Role", "x", OwnedBy("csv")}},
       {"csv-p.a", "csv-q.a"}},
      {"a copy by label", {{kCsv, "csv", "metadata: {labels: {olm.copiedFrom: ''}}", {"p.a"}}}, {"csv-p.a"}},
      {"a copy by annotation",
       {{kCsv, "csv", "metadata: {annotations: {olm.operatorNamespace: b}}", {"p.a"}}},
       {"csv-p.a"}},
      {"an original with the annotation",
       {{kCsv, "csv", "metadata: {annotations: {olm.operatorNamespace: a}}", {"p.a"}}},
       {}},
      {"a copy that is installed and owned",
       {csv,
        Sub("sub", "p", "{installedCSV: copy}"),
        {kCsv, "copy", OwnedBy("csv") + "\nstatus: {reason: Copied}"}},
       {"sub+p.a"}},
      {"a CSV without labels", {{kCsv, "csv"}, {"Role", "x", OwnedBy("csv")}}, {}},
      {"a CSV of two operators",
       {{kCsv, "csv", "{}", {"p.a", "q.a"}}, {"Role", "x", OwnedBy("csv")}},
       {"x+p.a", "x+q.a"}},
      {"a reference of any kind",
       {csv, {"Role", "x", OwnedBy("csv", "Pod")}, {"Role", "y", OwnedBy("else")}},
       {"x+p.a"}},
      {"owner labels, in any namespace",
       {csv,
        {"InstallPlan", "x", by_label, {}, {}, "b"},
        {"Role", "y", "metadata: {labels: {olm.owner: csv, olm.owner.namespace: a}}"}},
       {"x+p.a"}},
      {"owned CRDs",
       {{kCsv, "csv", crds, {"p.a"}}, {kCrd, "crd", "{}", {}, {}, ""}, {kCrd, "other", "{}", {}, {}, ""}},
       {"crd+p.a"}},
      {"another package",
       {{"Subscription", "sub", "{spec: {name: q}, status: {installedCSV: csv}}", {"user"}, {"p.a"}},
        {kCsv, "csv", crds, {}, {"p.a"}},
        {kCrd, "crd", "{}", {}, {"p.a"}, ""},
        {"Role", "x", by_label, {}, {"p.a"}}},
       {"crd+q.a", "crd-p.a", "csv+q.a", "csv-p.a", "sub+q.a", "sub-p.a", "x+q.a", "x-p.a"}},
      {"no longer owned", {csv, {"Role", "x", "{}", {"user"}, {"p.a"}}}, {"x-p.a"}},
      {"left by an uninstall",
       {{kCrd, "crd", "{}", {}, {"p.a"}, ""}, {"Role", "x", by_label, {}, {"p.a"}}},
       {}},
  };
  std::mt19937 random(1);
  for (Case c : cases) {
    SCOPED_TRACE(c.name);
    for (int order = 0; order < 6; ++order) {
      std::ranges::shuffle(c.things, random);
      World world;
      for (const Thing& thing : c.things) world.Put(thing);
      EXPECT_EQ(world.Settle(), c.want);
      EXPECT_THAT(world.warnings, IsEmpty());
      for (const Thing& thing : c.things) world.ledger.Put(thing.Id(), {});
      EXPECT_EQ(world.ledger.size(), 0);
    }
  }
}

TEST(AdoptionTest, AllSixteenKindsAreAdoptedAndOnlyNineCarryFields) {
  World world;
  world.Put({kCsv, "csv", "{}", {"p.a"}});
  std::vector<std::string> bare;
  for (const Kind& kind : ComponentKinds()) {
    world.Put({kind.name(), "x", OwnedBy("csv")});
    if (kind.projection.fields.empty()) bare.push_back(kind.name());
  }
  EXPECT_EQ(world.Settle(), std::vector<std::string>(16, "x+p.a"));
  EXPECT_THAT(bare, ElementsAre("Secret", "ConfigMap", "ServiceAccount", "Role", "RoleBinding", "ClusterRole",
                                "ClusterRoleBinding"));
  EXPECT_THAT(KindNamed(kCrd).projection.fields, ElementsAre("status.conditions"));
}

TEST(AdoptionTest, UnusableAndCollidingNamesAreReportedOnce) {
  const std::string package(60, 'a');
  World world;
  Thing prod = Sub("prod", package), preview = Sub("preview", package);
  prod.ns = "prod";
  preview.ns = "preview";
  for (const Thing& thing : {Sub("upper", "Big_one"), Sub("space", "a b"), prod, preview}) world.Put(thing);
  EXPECT_THAT(world.Settle(),
              ElementsAre("preview+" + package + ".pr", "prod+" + package + ".pr", "upper+Big_one.a"));
  EXPECT_THAT(world.warnings, testing::UnorderedElementsAre(HasSubstr("cannot be the name of an Operator"),
                                                            HasSubstr("unsupported name field"),
                                                            HasSubstr("share one Operator"),
                                                            HasSubstr("share one Operator")));
}

TEST(AdoptionTest, AChangeWakesOnlyWhatItBearsOn) {
  World world;
  for (int i = 0; i < 20; ++i) {
    world.Put({kCsv, fmt::format("csv{}", i), "{}", {fmt::format("p{}", i)}});
    for (int j = 0; j < 10; ++j)
      world.Put({"Service", fmt::format("x{}-{}", i, j), OwnedBy(fmt::format("csv{}", i))});
  }
  EXPECT_EQ(world.Settle().size(), 200);
  EXPECT_EQ(world.turns, 200);
  struct Case {
    Thing thing;
    size_t objects;
    Names operators;
  };
  const Case cases[] = {
      {{kCsv, "csv3", "status: {phase: Failed}", {"p3"}}, 0, {"p3"}},
      {{kCsv, "csv3", "status: {phase: Failed}", {"p3", "q"}}, 10, {"q"}},
      {{"Service", "x4-0", OwnedBy("csv4") + "\nspec: {type: NodePort}", {}, {"p4"}}, 0, {}},
      {{"Service", "x4-0", OwnedBy("csv4") + "\nstatus: {conditions: []}", {}, {"p4"}}, 0, {"p4"}},
      {{"Service", "x4-0", OwnedBy("csv4")}, 1, {"p4"}},
      {{"Secret", "unrelated"}, 0, {}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.thing.rest);
    const Ledger::Woken woken = world.ledger.Put(c.thing.Id(), c.thing.Read());
    EXPECT_EQ(woken.objects.size(), c.objects);
    EXPECT_EQ(woken.operators, c.operators);
  }
  EXPECT_THAT(world.ledger.Put("Service/a/x5-0", {}).operators, ElementsAre("p5"));
}

TEST(AdoptionTest, ManyNamespacesCostNoMoreWritesOrIndexEntries) {
  const auto install = [](int namespaces) {
    World world;
    for (int i = 0; i < namespaces; ++i) world.Put({"Namespace", std::to_string(i), "{}", {}, {}, ""});
    for (int i = 0; i < 15; ++i) {
      const std::string name = fmt::format("p{}", i);
      world.Put(Sub(name, name, fmt::format("{{installedCSV: {}}}", name)));
      world.Put({kCsv, name});
    }
    const size_t writes = world.Settle().size();
    return std::pair(writes, world.ledger.size());
  };
  EXPECT_EQ(install(10).first, 30);
  EXPECT_EQ(install(10), install(400));
}

TEST(AdoptionTest, PatchesNameTheUidAndNothingButTheirOwnKeys) {
  const kube::Object object = *Thing{"Secret", "x", "{}", {"p", "q"}}.Read().object;
  EXPECT_EQ(RemoveLabels(kube::kSecretKind, object, {"p"}).body,
            R"({"metadata":{"labels":{"operators.coreos.com/p":null},"uid":"x"}})");
  EXPECT_EQ(
      ApplyLabels(kube::kSecretKind, object, {"r"}).body,
      R"({"apiVersion":"v1","kind":"Secret","metadata":{"labels":{"operators.coreos.com/r":""},"name":"x","uid":"x"}})");
}

TEST(InventoryTest, ListsSortedRefsWithTheirConditions) {
  const std::string selector =
      "labelSelector: {matchExpressions: [{key: operators.coreos.com/p, operator: Exists}]}";
  EXPECT_EQ(InventoryStatus("p", {}), json::ParseDocument("components: {" + selector + "}").value());
  std::vector<Component> components;
  for (const Thing& thing :
       std::vector<Thing>{{"Secret", "a", "{}", {}, {}, "a-b"},
                          {"Secret", "z"},
                          {"Deployment", "d",
                           R"(status: {conditions: [{type: Z, status: 'True', reason: R, message: M, extra: 1,
              lastUpdateTime: '2026-01-02T03:04:05Z', lastTransitionTime: soon}, {type: A, status: 'False'}, {type: B}]})"},
                          {kCsv, "new"},
                          {kCsv, "done",
                           "status: {phase: Succeeded, reason: R, lastTransitionTime: "
                           "'2026-01-02T03:04:05Z', conditions: [{type: X, status: 'True'}]}"},
                          {"ClusterRole", "c", "{}", {}, {}, ""}})
    components.push_back(thing.Read());
  EXPECT_EQ(InventoryStatus("p", components), json::ParseDocument("components:\n  " + selector + R"(
  refs:
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: c}
  - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, namespace: a, name: done,
     conditions: [{type: Succeeded, status: 'True', reason: R, lastTransitionTime: '2026-01-02T03:04:05Z'}]}
  - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, namespace: a, name: new}
  - {apiVersion: apps/v1, kind: Deployment, namespace: a, name: d, conditions: [
     {type: Z, status: 'True', reason: R, message: M, lastUpdateTime: '2026-01-02T03:04:05Z'}, {type: A, status: 'False'}]}
  - {apiVersion: v1, kind: Secret, namespace: a, name: z}
  - {apiVersion: v1, kind: Secret, namespace: a-b, name: a}
)")
                                                  .value());
}

TEST(InventoryTest, ShuffledComponentsGiveTheSameBytes) {
  std::vector<Component> components(50);
  for (int i = 0; i < 50; ++i)
    components[i] = Thing{"Role", std::to_string(i / 5), "{}", {}, {}, std::to_string(i % 5)}.Read();
  const std::string first = json::Serialize(InventoryStatus("p", components));
  std::mt19937 random(1);
  for (int pass = 0; pass < 100; ++pass) {
    std::ranges::shuffle(components, random);
    ASSERT_EQ(json::Serialize(InventoryStatus("p", components)), first);
  }
}

TEST(InventoryTest, StatusIsBounded) {
  const std::vector<std::string> conditions(
      20, fmt::format("{{type: T, status: S, message: {}}}", std::string(2000, 'm')));
  const Component wordy =
      Thing{"Deployment", "d", fmt::format("status: {{conditions: [{}]}}", fmt::join(conditions, ","))}
          .Read();
  const json::Value status = InventoryStatus("p", std::vector(100, wordy));
  const json::Array& refs = json::Items(status, "components.refs");
  EXPECT_THAT(json::Serialize(refs).size(),
              testing::AllOf(testing::Gt(kMaxRefsBytes / 2), testing::Le(kMaxRefsBytes + 1)));
  const json::Array& kept = json::Items(refs.at(0), "conditions");
  EXPECT_EQ(kept.size(), kMaxConditionsPerRef);
  EXPECT_EQ(json::Text(kept.at(0), "message").size(), kMaxConditionTextBytes);
}

TEST(OlmV0Test, AnUnknownModeNamesTheFlag) {
  EXPECT_EQ(OlmV0::ParseMode("off").value(), OlmV0::Mode::kOff);
  EXPECT_THAT(OlmV0::ParseMode("yes"), FailsWith(R"(--olm-v0-objects: "yes" is not auto, on or off)"));
}

}  // namespace
}  // namespace chandler::adoption
