#include "libs/operator_condition/gate.h"
#include "libs/operator_condition/objects.h"
#include "services/status/operator_condition/edits.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/yaml.h"

namespace chandler::operator_condition {
namespace {

using test::Yaml;

std::string Upgradeable(std::string_view status, int generation = 0) {
  return fmt::format("{{type: Upgradeable, status: '{}', reason: R, message: m, observedGeneration: {}}}",
                     status, generation);
}

TEST(UpgradeHoldTest, OverridesComeFirstAndOnlyACurrentAcknowledgementCounts) {
  struct Case {
    std::string name, overrides, said, heard, cause;
  };
  const std::string yes = Upgradeable("True", 2);
  const std::string no = Upgradeable("False", 2);
  const std::string unknown = Upgradeable("Unknown", 2);
  const std::string other = "{type: Other, status: 'False'}";
  const std::vector<Case> cases = {
      {"nothing said", "", "", "", ""},
      {"another type", other, other, other, ""},
      {"allowed", "", yes, yes, ""},
      {"unknown", "", unknown, unknown, ""},
      {"refused", "", no, no, "m ("},
      {"the first of a type counts", "", no + "," + yes, no + "," + yes, "m ("},
      {"forced", yes, no, Upgradeable("False", 1), ""},
      {"forbidden", no, yes, yes, "m (override in "},
      {"an unknown override", unknown, "", "", "m (override in "},
      {"a stale yes", "", no, Upgradeable("True", 1),
       R"(the operatorcondition status "Upgradeable"="True" is outdated ()"},
      {"a first no", "", no, "", R"("Upgradeable"="False" is not acknowledged yet ()"},
      {"a first yes", "", yes, "", R"("Upgradeable"="True" is not acknowledged yet ()"},
  };
  for (const Case& c : cases) {
    const json::Value content =
        Yaml(fmt::format("{{spec: {{overrides: [{}], conditions: [{}]}}, status: {{conditions: [{}]}}}}",
                         c.overrides, c.said, c.heard));
    EXPECT_EQ(UpgradeHold("ns", "a.v1", 2, content).value_or(""),
              c.cause.empty() ? "" : "operator is not upgradeable: " + c.cause + "OperatorCondition ns/a.v1)")
        << c.name;
  }
}

TEST(AcknowledgementTest, StatusMirrorsTheSpecAndKeepsTimesWhileAStatusStays) {
  struct Case {
    std::string name, said, heard, want;
  };
  const auto entry = [](std::string_view type, std::string_view status, int year, int generation) {
    return fmt::format(
        "{{type: {}, status: '{}', reason: R, message: m, lastTransitionTime: '{}-01-01T00:00:00Z', "
        "observedGeneration: {}}}",
        type, status, year, generation);
  };
  const std::string a = entry("A", "True", 2020, 2);
  const std::string b = entry("B", "True", 2020, 2);
  const std::vector<Case> cases = {
      {"only an override", "", "", "no write"},
      {"new", entry("A", "True", 2020, 0), "", a},
      {"no time", "{type: A, status: 'True', reason: R, message: m}", "", entry("A", "True", 1970, 2)},
      {"heard already, in any order", a + "," + b, b + "," + a, "no write"},
      {"a new generation", entry("A", "True", 2021, 0), entry("A", "True", 2020, 1), a},
      {"a new status", entry("A", "False", 2021, 0), a, entry("A", "False", 2021, 2)},
      {"one removed", a, a + "," + b, a},
      {"all removed", "", a, ""},
      {"a repeated type", a + "," + entry("A", "False", 2020, 0), a, "no write"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const json::Value content =
        Yaml(fmt::format("{{spec: {{overrides: [{}], conditions: [{}]}}, status: {{conditions: [{}]}}}}",
                         Upgradeable("True"), c.said, c.heard));
    const auto heard = Acknowledgement(2, content, absl::UnixEpoch());
    ASSERT_EQ(heard.has_value(), c.want != "no write");
    if (heard) EXPECT_EQ(json::Value(conditions::ToJson(*heard)), Yaml("[" + c.want + "]"));
  }
}

TEST(AccountsTest, ComeFromPermissionsAndThenFromPodsWithoutRepeats) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {"{}", {}},
      {"{permissions: [{serviceAccountName: b}, {serviceAccountName: a}], clusterPermissions: "
       "[{serviceAccountName: a}, {serviceAccountName: ''}]}",
       {"a", "b"}},
      {"{deployments: [{spec: {template: {spec: {serviceAccountName: p}}}}]}", {"p"}},
      {"{deployments: [{spec: {template: {spec: {serviceAccount: old}}}}]}", {"old"}},
      {"{permissions: [{serviceAccountName: a}], deployments: [{name: d}]}", {"a", "default"}},
  };
  for (const auto& [strategy, want] : cases) EXPECT_EQ(AccountsOfStrategy(Yaml(strategy)), want) << strategy;
  EXPECT_THAT(DeploymentsOfStrategy(Yaml("{deployments: [{name: b}, {name: ''}, {name: a}]}")),
              testing::ElementsAre("b", "a"));
}

TEST(SetVariableTest, AppendsOrReplacesTheWholeEntryInContainersOnly) {
  const std::string right = "{name: OPERATOR_CONDITION_NAME, value: a.v1}";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"null", "[" + right + "]"},
      {"[{name: X}]", "[{name: X}, " + right + "]"},
      {"[{name: OPERATOR_CONDITION_NAME, value: old}, {name: X}]", "[" + right + ", {name: X}]"},
      {"[{name: OPERATOR_CONDITION_NAME, valueFrom: {fieldRef: {}}}]", "[" + right + "]"},
      {"[" + right + "]", "[" + right + "]"},
  };
  const auto deployment = [](std::string_view env) {
    return Yaml(
        fmt::format("{{spec: {{template: {{spec: {{initContainers: [{{}}], containers: [{{env: {0}}}, {{env: "
                    "{0}}}]}}}}}}}}",
                    env));
  };
  for (const auto& [before, after] : cases) {
    json::Value edited = deployment(before);
    EXPECT_EQ(SetVariable(edited, "a.v1"), before != after);
    EXPECT_EQ(edited, deployment(after));
  }
}

TEST(MakeObjectsTest, GrantsTheAccountsOneObjectAndNothingElse) {
  const Objects objects = MakeObjects("ns", "a.v1", {"x", "z"}, {"d"});
  EXPECT_EQ(objects.condition.at("spec"), Yaml("{serviceAccounts: [x, z], deployments: [d]}"));
  EXPECT_EQ(objects.role.at("rules"),
            Yaml("[{apiGroups: [operators.coreos.com], resources: [operatorconditions], resourceNames: "
                 "[a.v1], verbs: [get, update, patch]}]"));
  EXPECT_EQ(objects.role_binding.at("subjects"),
            Yaml("[{kind: ServiceAccount, name: x}, {kind: ServiceAccount, name: z}]"));
  EXPECT_EQ(objects.role_binding.at("roleRef"),
            Yaml("{apiGroup: rbac.authorization.k8s.io, kind: Role, name: a.v1}"));
}

TEST(EditConditionTest, ReplacesOnlyTheListsAndTheReferenceToTheCsv) {
  const kube::Object csv = {.name = "a.v1", .uid = "new"};
  const json::Value wanted = MakeObjects("ns", "a.v1", {"a", "b"}, {}).condition;
  const auto object = [](std::string_view owner, std::string_view lists) {
    return Yaml(
        fmt::format("{{metadata: {{labels: {{k: v}}, ownerReferences: [{{kind: Other, uid: o}}, {}]}}, spec: "
                    "{{overrides: [o], conditions: [c], {}}}}}",
                    owner, lists));
  };
  const std::string owner =
      "{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: a.v1, uid: new, "
      "controller: true, blockOwnerDeletion: false}";
  const json::Value right = object(owner, "serviceAccounts: [a, b], deployments: []");
  for (const json::Value& in_order : {right, object(owner, "serviceAccounts: [a, b, a]")}) {
    json::Value edited = in_order;
    csv_conditions::EditCondition(edited, wanted, csv);
    EXPECT_EQ(edited, in_order);
  }
  json::Value edited = object("{kind: ClusterServiceVersion, uid: old, controller: true}",
                              "serviceAccounts: [b, a], deployments: [d]");
  csv_conditions::EditCondition(edited, wanted, csv);
  EXPECT_EQ(edited, right);
}

}  // namespace
}  // namespace chandler::operator_condition
