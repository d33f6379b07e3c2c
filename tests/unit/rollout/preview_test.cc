#include <gmock/gmock.h>

#include "libs/common/json/documents.h"
#include "services/resolver/rollout/field_diff.h"
#include "services/resolver/rollout/rights.h"

namespace chandler::rollout {
namespace {

TEST(DiffObjectsTest, ItNamesTheSmallestPartThatChanged) {
  struct Case {
    std::string before, after;
    std::vector<FieldChange> want;
  };
  const std::vector<Case> cases = {
      {"{a: {b: 1, c: 2}}",
       "{a: {b: 3, d: null}}",
       {{"a.b", "1", "3"}, {"a.c", "2", ""}, {"a.d", "", "null"}}},
      {"{a: {x.y: 1}}", "{a: {x.y: 2}}", {{R"(a["x.y"])", "1", "2"}}},
      {"{a: [{name: p, v: 1}]}",
       "{a: [{name: o}, {name: p, v: 2}]}",
       {{"a[name=o]", "", R"({"name":"o"})"}, {"a[name=p].v", "1", "2"}}},
      {"{a: [{name: p}, {name: q}]}",
       "{a: [{name: q}, {name: p}]}",
       {{"a[0].name", R"("p")", R"("q")"}, {"a[1].name", R"("q")", R"("p")"}}},
      {"{a: [1, 2]}", "{a: [1]}", {{"a", "[1,2]", "[1]"}}},
      {"{status: 1, metadata: {generation: 1}}",
       "{metadata: {annotations: {olm.operatorframework.io/revision: '2'}}}",
       {}},
      {"{data: {k: a}}",
       "{apiVersion: v1, kind: Secret, data: {k: b}}",
       {{"apiVersion", "", R"x("(hidden)")x"},
        {"data.k", R"x("(hidden)")x", R"x("(hidden)")x"},
        {"kind", "", R"x("(hidden)")x"}}},
  };
  for (const Case& c : cases)
    EXPECT_EQ(DiffObjects(json::ParseDocument(c.before).value(), json::ParseDocument(c.after).value()),
              c.want)
        << c.after;
}

// `ns` is empty for the whole cluster.
std::vector<json::Value> Granting(std::string_view ns, std::string_view rule) {
  constexpr std::string_view kStart = "apiVersion: rbac.authorization.k8s.io/v1, kind";
  return {json::ParseDocument(
              fmt::format("{{{}: ClusterRole, metadata: {{name: r}}, rules: [{{apiGroups: [''], {}}}]}}",
                          kStart, rule))
              .value(),
          json::ParseDocument(fmt::format("{{{}: {}RoleBinding, metadata: {{name: b, namespace: '{}'}}, "
                                          "roleRef: {{kind: ClusterRole, name: r}}}}",
                                          kStart, ns.empty() ? "Cluster" : "", ns))
              .value()};
}

TEST(GainedRightsTest, OnlyWhatNoEarlierRuleCoversIsGained) {
  using testing::ElementsAre;
  const auto pods = Granting("", "resources: [pods], verbs: [get]");
  EXPECT_THAT(GainedRights(pods, Granting("", "resources: [pods, secrets], verbs: [get, list]")),
              ElementsAre("pods: list", "secrets: get, list"));
  EXPECT_THAT(GainedRights(Granting("", "resources: ['*'], verbs: ['*']"), pods), ElementsAre());
  EXPECT_THAT(GainedRights(pods, Granting("", "resources: ['*'], verbs: [get]")), ElementsAre("*: get"));
  EXPECT_THAT(GainedRights(pods, Granting("a", "resources: [pods], verbs: [get]")), ElementsAre());
  EXPECT_THAT(GainedRights(Granting("a", "resources: [pods], verbs: [get]"), pods), ElementsAre("pods: get"));
  EXPECT_THAT(GainedRights({}, {pods.front()}), ElementsAre()) << "an unbound role gives nothing";
}

}  // namespace
}  // namespace chandler::rollout
