#include "cli/migrate/marks.h"
#include "cli/migrate/olm_v0.h"
#include "cli/migrate/plan.h"
#include "services/resolver/rollout/inventory.h"
#include "tests/cli/harness.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/yaml.h"

namespace chandler::test {
namespace {

// Objects by keys of the test's own. Those under "live" and "rendered" stand for the answers about "db".
constexpr std::string_view kV0World = R"(
cluster:
  sub: {kind: Subscription, metadata: {name: db-sub, namespace: a}, spec: {name: db}, status: {installedCSV: db.v1}}
  group: {kind: OperatorGroup, metadata: {name: g, namespace: a}}
  csv:
    kind: ClusterServiceVersion
    metadata: {name: db.v1, namespace: a, uid: u1, annotations: {olm.operatorGroup: g, olm.targetNamespaces: ""}}
    spec:
      customresourcedefinitions: {owned: [{name: dbs.example.com, kind: Db}]}
      install: {spec: {deployments: [{name: db, spec: {template: {spec: {containers: [{name: c, image: "db:1"}]}}}}]}}
    status: {phase: Succeeded}
rendered:
  deployment: {apiVersion: apps/v1, kind: Deployment, metadata: {name: db, namespace: a},
               spec: {template: {spec: {containers: [{name: c, image: "db:1"}]}}}}
live:
  deployment: {apiVersion: apps/v1, kind: Deployment,
               metadata: {name: db, namespace: a, ownerReferences: [{kind: ClusterServiceVersion, uid: u1}]}}
)";

migrate::Plan PlanWith(std::string_view changes, const migrate::Request& request = {{"db-sub"}, "a"}) {
  json::Value world = Yaml(kV0World);
  Overlay(Yaml(changes), world);
  migrate::Snapshot cluster;
  const std::map<std::string_view, std::vector<json::Value>*> lists = {
      {"Subscription", &cluster.subscriptions},
      {"ClusterServiceVersion", &cluster.csvs},
      {"OperatorGroup", &cluster.groups},
      {"InstallPlan", &cluster.install_plans},
      {"ClusterExtension", &cluster.extensions}};
  for (const auto& entry : json::Members(world, "cluster")) {
    const auto list = lists.find(json::Text(entry.value(), "kind"));
    (list == lists.end() ? cluster.labelled : *list->second).push_back(entry.value());
  }
  migrate::Survey survey = migrate::TakeSurvey(cluster, request);
  migrate::Offer offer = {.catalog = "hub", .version = "1.0.0", .channel = "stable"};
  for (const auto& entry : json::Members(world, "rendered")) offer.objects.push_back(entry.value());
  migrate::Live live;
  for (const auto& entry : json::Members(world, "live"))
    live.objects[rollout::RefOf(entry.value())] = entry.value();
  const std::vector<migrate::Offer> offers(survey.installs.size(), offer);
  return migrate::MakePlan(cluster, std::move(survey), offers, live);
}

// Adds the CSV app.v1, with `more` members.
std::string WithApp(std::string_view metadata, std::string_view spec = "{}") {
  return fmt::format(
      "cluster: {{app: {{kind: ClusterServiceVersion, metadata: {{name: app.v1, uid: u2, {}}}, spec: {}}}}}",
      metadata, spec);
}

std::string WithProperty(std::string_view property) {
  return WithApp(fmt::format(
      R"(namespace: a, annotations: {{operatorframework.io/properties: '{{"properties": [{}]}}'}})",
      property));
}

TEST(MigratePlanTest, WhatCannotBeCarriedOverIsRefusedForOneClearReason) {
  ASSERT_THAT(PlanWith("{}").findings.refusals, testing::IsEmpty());
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"cluster: {sub: null}", "has no Subscription or ClusterServiceVersion"},
      {"cluster: {csv: null}", "has nothing installed"},
      {"cluster: {csv: {status: {phase: Failed, message: broken}}}", R"("Failed", not Succeeded: "broken")"},
      {"cluster: {csv: {metadata: {deletionTimestamp: now}}}", "is being deleted"},
      {"cluster: {csv: {metadata: {finalizers: [example.com/wipe]}}}", "finalizer example.com/wipe"},
      {"cluster: {csv: {spec: {apiservicedefinitions: {owned: [{}]}}}}", "APIServices"},
      {"cluster: {csv: {metadata: {annotations: {olm.targetNamespaces: 'a,b'}}}}",
       "several namespaces (a,b)"},
      {"cluster: {csv: {metadata: {annotations: {olm.targetNamespaces: null}}}}", "no OperatorGroup"},
      {"cluster: {csv: {metadata: {annotations: {olm.targetNamespaces: b}}}, group: {spec: {selector: "
       "{matchLabels: {a: b}}}}}",
       "selects namespaces by label"},
      {"cluster: {sub: {spec: {config: {selector: {}}}}}", "spec.config.selector"},
      {"cluster: {sub: {metadata: {ownerReferences: [{kind: Hub, name: h, controller: true}]}}}",
       "controlled by Hub h"},
      {"cluster: {plan: {kind: InstallPlan, metadata: {name: p, namespace: a}, spec: {approved: true, "
       "clusterServiceVersionNames: [db.v2]}}}",
       "InstallPlan p is being carried out"},
      {WithApp("namespace: a", "{replaces: db.v1}"), "replaces it"},
      {WithApp("namespace: b, labels: {operators.coreos.com/db.b: ''}"), "also installed as b/app.v1"},
      {WithApp("namespace: b", "{customresourcedefinitions: {required: [{name: dbs.example.com}]}}"),
       "needs the CRD dbs.example.com"},
      {WithProperty(R"({"type": "olm.gvk.required", "value": {"group": "example.com", "kind": "Db"}})"),
       "needs the CRD"},
      {WithProperty(
           R"({"type": "olm.constraint", "value": {"any": {"constraints": [{"package": {"packageName": "db"}}]}}})"),
       "needs its package"},
      {"cluster: {twin: {kind: Subscription, metadata: {name: x, namespace: b}, spec: {name: db}}}",
       "b/x would install it too"},
      {"cluster: {e: {kind: ClusterExtension, metadata: {name: db}}}", "--name"},
      {"cluster: {e: {kind: ClusterExtension, metadata: {name: e}, spec: {source: {catalog: {packageName: "
       "db}}}}}",
       "already asks"},
      {"cluster: {e: {kind: ClusterExtension, metadata: {name: e, annotations: {chandler.dev/migration: "
       "'['}}, spec: {namespace: a}}}",
       "malformed"},
      {"rendered: {deployment: {spec: {template: {spec: {containers: [{name: c, image: 'db:2'}]}}}}}",
       R"(runs "db:1")"},
      {"rendered: {deployment: {metadata: {name: other}}}", "the catalog's bundle does not"},
      {"live: {deployment: {metadata: {ownerReferences: null}}}", "someone other than OLM v0"},
      {"live: {deployment: {metadata: {ownerReferences: [{kind: Hub, name: h, controller: true}]}}}",
       "belongs to Hub h"},
      {"live: {deployment: {metadata: {annotations: {chandler.dev/released: other}}}}", "the package other"},
      {"live: {deployment: {metadata: {labels: {olm.operatorframework.io/owner-name: rival}}}}", "rival"},
      {WithApp("namespace: a") + "\nlive: {deployment: {metadata: {labels: {olm.owner: app.v1}}}}",
       "belongs to CSV a/app.v1"},
  };
  for (const auto& [changes, reason] : cases)
    EXPECT_THAT(PlanWith(changes).findings.refusals, testing::ElementsAre(testing::HasSubstr(reason)))
        << changes;
}

TEST(MigratePlanTest, WhatChangesWithoutHarmIsNoted) {
  ASSERT_THAT(PlanWith("{}").findings.notes, testing::IsEmpty());
  const std::string peer =
      "peer: {kind: Subscription, metadata: {name: peer, namespace: a}, spec: {name: peer";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"cluster: {" + peer + ", installPlanApproval: Manual}}}", "as Subscription peer makes them"},
      {"cluster: {sub: {spec: {installPlanApproval: Manual}}, " + peer + "}}}", "with no approval"},
      {"cluster: {sub: {metadata: {labels: {app.kubernetes.io/managed-by: Helm}}}}",
       "does not create it again"},
      {"rendered: {deployment: {spec: {template: {spec: {containers: [{name: c, image: 'db:1', args: "
       "[-v]}]}}}}}",
       "the bundle's args"},
  };
  for (const auto& [changes, note] : cases) {
    const migrate::Findings findings = PlanWith(changes).findings;
    EXPECT_THAT(findings.refusals, testing::IsEmpty()) << changes;
    EXPECT_THAT(findings.notes, testing::ElementsAre(testing::HasSubstr(note))) << changes;
  }
}

TEST(MigratePlanTest, TheClustersProxyJoinsTheSubscriptionsConfig) {
  const migrate::Plan plan = PlanWith(R"(cluster:
  sub: {spec: {config: {env: [{name: NO_PROXY, value: mine}]}}}
  running: {kind: Deployment, metadata: {name: db, namespace: a}, spec: {template: {spec: {containers: [{env: [
    {name: NO_PROXY, value: mine}, {name: HTTPS_PROXY, value: theirs}, {name: OPERATOR_CONDITION_NAME, value: db.v1}]}]}}}})");
  EXPECT_EQ(json::At(plan.moves.at(0).extension, "spec.config.inline.deploymentConfig.env"),
            Yaml("[{name: NO_PROXY, value: mine}, {name: HTTPS_PROXY, value: theirs}]"));
}

TEST(MigratePlanTest, AllLeavesOutThePackageServerAndRefusesTwoBundlesWithOneObject) {
  const migrate::Plan plan = PlanWith(
      "cluster: {own: {kind: ClusterServiceVersion, metadata: {name: packageserver, namespace: olm}}}", {});
  EXPECT_THAT(plan.findings.refusals, testing::IsEmpty());
  EXPECT_EQ(plan.moves.size(), 1);
  EXPECT_THAT(PlanWith(WithApp("namespace: a"), {}).findings.refusals,
              testing::Contains("app: its bundle has Deployment a/db, and so has that of db"));
}

TEST(MigratePlanTest, OnlyWhatOlmGeneratedIsDiscarded) {
  const auto role = [](std::string_view name, std::string_view ns, std::string_view fields) {
    return fmt::format(
        "{0}: {{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {0}, labels: "
        "{{olm.owner: db.v1, olm.owner.kind: ClusterServiceVersion, olm.owner.namespace: {1}}}, "
        "managedFields: [{{manager: olm, fieldsV1: {{'{2}': {{}}}}}}]}}}}",
        name, ns, fields);
  };
  const migrate::Move move =
      PlanWith(fmt::format("cluster: {{{}, {}, {}}}", role("generated", "a", "f:rules"),
                           role("operators", "a", "f:metadata"), role("foreign", "b", "f:rules")))
          .moves.at(0);
  const auto named = [](const char* name) { return testing::Field(&kube::Ref::name, name); };
  EXPECT_THAT(move.kept, testing::ElementsAre(named("operators")));
  EXPECT_THAT(move.discarded,
              testing::ElementsAre(named("db.v1"), named("db.v1"), named("db.v1"), named("generated")));
}

TEST(MigratePlanTest, OpenShiftsServiceCaGetsToIssueACertificateOfItsOwn) {
  const migrate::Move move = PlanWith(R"(
cluster: {csv: {spec: {webhookdefinitions: [{deploymentName: db}]}}}
rendered: {service: {apiVersion: v1, kind: Service, metadata: {name: db-service, namespace: a,
                     annotations: {service.beta.openshift.io/serving-cert-secret-name: db-service-cert}}}})")
                                 .moves.at(0);
  ASSERT_THAT(move.reissued, testing::ElementsAre(kube::Ref{kube::kSecretKind, "a", "db-service-cert"}));
  EXPECT_EQ(kube::AnnotationOf(migrate::DetachingPatch(move, move.reissued[0], Yaml("{}")),
                               migrate::kSupersededAnnotation),
            "db");
}

TEST(MigratePlanTest, AMoveIsReadBackFromItsExtensionAndNoticesThatOlmHasMovedOn) {
  const migrate::Move move = PlanWith("{}").moves.at(0);
  json::Value stored = move.PinnedExtension();
  EXPECT_EQ(json::Text(stored, "spec.source.catalog.version"), "1.0.0");
  const auto resume = [&](std::string_view csv) {
    return PlanWith(fmt::format("cluster: {{sub: null, csv: {}, e: {}}}", csv, json::Serialize(stored)));
  };
  const migrate::Plan plan = resume("null");
  EXPECT_THAT(plan.findings.refusals, testing::IsEmpty());
  EXPECT_EQ(plan.moves.at(0).PinnedExtension(), stored);
  EXPECT_THAT(resume("{metadata: {name: db.v2}}").findings.refusals,
              testing::ElementsAre(testing::HasSubstr("db.v2")));
  Overlay(move.UnpinningPatch(), stored);
  EXPECT_EQ(stored, move.extension);
}

TEST(MigratePlanTest, DependenciesComeFirstAndACycleLosesNoMove) {
  std::vector<migrate::Move> moves;
  for (const auto& [package, need] :
       {std::pair{"a", "b"}, {"x", "y"}, {"y", "x"}, {"b", "c"}, {"c", "installed"}})
    moves.push_back(
        {.extension = Yaml(fmt::format("spec: {{source: {{catalog: {{packageName: '{}'}}}}}}", package)),
         .needs = {need}});
  migrate::PutDependenciesFirst(moves);
  std::string order;
  for (const migrate::Move& move : moves) order += move.package();
  EXPECT_EQ(order, "cbaxy");
}

TEST(MigratePlanTest, AnInstallPlanStaysOnlyAsAnotherOperatorsHistory) {
  const auto goes = [](std::string_view names, std::string_view phase) {
    return migrate::GoesWith(
        Yaml(fmt::format("{{spec: {{clusterServiceVersionNames: [{}]}}, status: {{phase: {}}}}}", names,
                         phase)),
        "db.v1");
  };
  EXPECT_TRUE(goes("db.v0", "Complete"));
  EXPECT_TRUE(goes("app.v2, db.v2", "RequiresApproval"));
  EXPECT_FALSE(goes("app.v1, db.v1", "Complete"));
  EXPECT_FALSE(goes("db-tools.v2", "RequiresApproval"));
}

TEST(MigrateUsageTest, NamesNeedANamespaceAndExcludeAll) {
  for (const auto& [arguments, message] : std::vector<std::pair<Arguments, std::string>>{
           {{"migrate"}, "or --all"},
           {{"migrate", "db", "--all"}, "or --all"},
           {{"migrate", "db"}, "give --namespace"},
           {{"migrate", "--all", "-n", ""}, "--namespace"},
           {{"migrate", "--all", "--name", "x"}, "for one operator"}}) {
    const Finished run = Chandler(arguments);
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_THAT(run.err, testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace chandler::test
