#include <mutex>

#include "tests/cluster/api_proxy.h"
#include "tests/cluster/olm_v0_crds.h"
#include "tests/cluster/olm_v0_install.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"

namespace chandler::test {
namespace {

// Passes requests on to the API server, and can cut its caller off.
class ApiRelay {
 public:
  // Hears of each request, as "METHOD PATH", once the API server has answered. False loses the answer, and
  // refuses every later request until Mend.
  using Observer = std::function<bool(const std::string& request, bool has_written)>;

  explicit ApiRelay(Observer observer) : observer_(std::move(observer)) {}

  const std::string& url() const { return proxy_.url(); }
  void Mend() { is_cut_ = false; }

 private:
  void Pass(const httplib::Request& in, httplib::Response& out, const std::function<void()>& forward) {
    const std::lock_guard lock(mutex_);
    if (!is_cut_) {
      forward();
      const bool has_written = in.method != "GET" && out.status / 100 == 2 &&
                               (in.target + in.body).find("dryRun") == std::string::npos;
      is_cut_ = !observer_(in.method + " " + in.path, has_written);
    }
    if (!is_cut_) return;
    out.status = 401;
    out.body.clear();
  }

  const Observer observer_;
  std::mutex mutex_;
  std::atomic<bool> is_cut_ = false;
  ApiProxy proxy_{std::bind_front(&ApiRelay::Pass, this)};
};

class MigrateTest : public ExtensionTest {
 protected:
  static void SetUpTestSuite() {
    InstallOlmV0Crds();
    // The garbage collector would take half a minute to notice the new kinds.
    RunScript("cluster", {"restart", "kube-controller-manager"});
  }
  static void TearDownTestSuite() { RemoveOlmV0Crds(); }

  // Beside this Deployment, the status service leaves CSVs to OLM v0.
  kube::Ref OlmOperator() const { return Namespaced("apps/v1", "Deployment", "olm-operator"); }

  void SetUp() override {
    ExtensionTest::SetUp();
    ASSERT_OK(Apply(fmt::format(
        R"({{apiVersion: apps/v1, kind: Deployment, metadata: {{name: olm-operator, namespace: {}}},
      spec: {{selector: {{matchLabels: {{app: olm}}}}, template: {{metadata: {{labels: {{app: olm}}}},
      spec: {{containers: [{{name: olm, image: example.invalid/olm}}]}}}}}}}})",
        name)));
  }

  void TearDown() override {
    for (const kube::Ref& ref : known_) {
      if (ref.gvk.kind == "ClusterServiceVersion") Patch(ref, "{metadata: {finalizers: null}}").IgnoreError();
      if (ref.gvk.kind == "Widget" || ref.gvk.group == "operators.coreos.com") EXPECT_OK(DeleteObject(ref));
    }
    for (const json::Value& extension : ListObjects({Extension().gvk})) {
      if (json::Text(extension, "spec.namespace") == name)
        EXPECT_OK(Patch(RefOf(extension), "{metadata: {labels: {test: " + name + "}}}"));
    }
    EXPECT_OK(DeleteObject(OlmOperator()));
    ExtensionTest::TearDown();
  }

  V0Install InstallUnderV0(V0Install::Options options = {}, const std::string& package = "",
                           const std::string& properties = "") {
    SampleBundle bundle = Sample("1.0.0");
    if (!package.empty()) bundle.package = package;
    bundle.properties = properties;
    bundle.extra_manifests = {"{apiVersion: v1, kind: ConfigMap, metadata: {name: " + bundle.package +
                              "}, data: {mode: safe}}"};
    options.ns = name;
    V0Install install(bundle, std::move(options));
    for (const kube::Ref& ref : install.lasting()) uids_[ref] = UidOf(ref);
    known_.insert(known_.end(), install.lasting().begin(), install.lasting().end());
    known_.insert(known_.end(), install.generated().begin(), install.generated().end());
    return install;
  }

  Finished Migrate(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(),
                     {"migrate", "-n", name, "--timeout=90s", "--server", AddressOf("resolver")});
    return test::Run(ChandlerCommand(arguments));
  }

  void ExpectSameUids() const {
    for (const auto& [ref, uid] : uids_) EXPECT_EQ(UidOf(ref), uid) << ref.ToText();
  }

  void ExpectMoved(const V0Install& install) const {
    ExpectSameUids();
    EXPECT_TRUE(install.HasItsRights());
    for (const kube::Ref& ref : install.generated()) EXPECT_EQ(UidOf(ref), "absent") << ref.ToText();
    for (const kube::Ref& ref : install.lasting()) {
      if (ref.gvk.kind == "Widget" || ref.gvk.kind == "ClusterRole") continue;
      json::Value object = GetObject(ref);
      // The provider writes to the Secret, and no rollout does.
      if (ref.gvk == kube::kSecretKind) json::Edit(object, "metadata").erase("managedFields");
      EXPECT_THAT(
          json::Serialize(object),
          testing::Not(testing::ContainsRegex(
              R"(olm\.owner|olm\.managed|olm\.operatorGroup|olmcahash|olmCAKey|installed-alongside|spec-hash|)"
              R"(operators\.coreos\.com/|ownerReferences|chandler\.dev/released|manager":"(olm|catalog|olm\.install).,)")));
    }
  }

  // The versions of all that InstallUnderV0 made, and of the extensions.
  std::vector<std::string> Fingerprint() const {
    EXPECT_TRUE(AwaitCondition(Deployment(), "Available", "True"));
    std::vector<std::string> versions = {std::to_string(ListObjects({Extension().gvk}).size())};
    for (const kube::Ref& ref : known_)
      versions.push_back(
          fmt::format("{} {}", ref.ToText(), json::Text(GetObject(ref), "metadata.resourceVersion")));
    return versions;
  }

  std::map<kube::Ref, std::string> uids_;
  std::vector<kube::Ref> known_;
};

TEST_F(MigrateTest, AnInstallWithLiveResourcesMovesWithItsSettingsAndThenUpgrades) {
  const std::string watched = name + "-watched";
  ASSERT_OK(Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + watched + "}}"));
  ASSERT_OK(CreateAccount(name, "installer"));
  ASSERT_OK(GrantEverything(name, "installer"));
  const V0Install install =
      InstallUnderV0({.watched = watched,
                      .subscription = "{installPlanApproval: Manual, config: {env: [{name: LOG, value: "
                                      "debug}], nodeSelector: {pool: infra}}}",
                      .account = "installer",
                      .csv_spec = "installModes: [{type: SingleNamespace, supported: true}]"});
  Serve({install.Bundle("1.0.0"), install.Bundle("1.1.0")});

  const std::vector<std::string> before = Fingerprint();
  const Finished planned = Migrate({name + "-sub", "--dry-run", "-ojson"});
  ASSERT_EQ(planned.exit_code, 0) << planned.err;
  EXPECT_THAT(planned.err, testing::HasSubstr("the upgrade to 1.1.0 will wait for approval"));
  EXPECT_THAT(Migrate({name + "-sub"}).err, testing::HasSubstr("give --yes"));
  EXPECT_EQ(Fingerprint(), before);

  const std::string condition = UidOf(install.Condition());
  const Finished moved = Migrate({name + "-sub", "--yes"});
  ASSERT_EQ(moved.exit_code, 0) << moved.err;
  ExpectMoved(install);
  const json::Value extension = GetObject(Extension());
  const json::Value printed = json::Items(Yaml(planned.out), "items").at(0);
  EXPECT_EQ(json::At(extension, "metadata.annotations"), json::At(printed, "metadata.annotations"));
  EXPECT_EQ(Lookup(json::TextMembers(extension, "metadata.annotations"), "chandler.dev/approval"), "Manual");
  for (const json::Value* object : {&extension, &printed}) {
    EXPECT_EQ(json::At(*object, "spec.source.catalog.channels"), Yaml("[stable]"));
    EXPECT_EQ(json::At(*object, "spec.source.catalog.version"), nullptr);
    EXPECT_EQ(json::Text(*object, "spec.serviceAccount.name"), "installer");
    EXPECT_EQ(json::Text(*object, "spec.config.inline.watchNamespace"), watched);
  }
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  EXPECT_EQ(UidOf(install.Condition()), condition);
  EXPECT_THAT(Migrate({name + "-sub", "--yes"}).out, testing::HasSubstr("has moved already"));

  ASSERT_OK(Patch(Extension(), "{metadata: {annotations: {chandler.dev/approved-version: 1.1.0}}}"));
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.1.0"));
  ExpectMoved(install);
  const json::Value pod = json::At(GetObject(Deployment()), "spec.template");
  EXPECT_EQ(json::Text(pod, "spec.nodeSelector.pool"), "infra");
  EXPECT_THAT(json::Serialize(pod),
              testing::AllOf(testing::HasSubstr("operator:1.1.0"), testing::HasSubstr("debug")));
  EXPECT_EQ(Lookup(json::TextMembers(pod, "metadata.annotations"), "olm.targetNamespaces"), watched);

  // The way back starts by taking Chandler's hands off.
  const auto remove = [&](const char* kind, const char* cascade) {
    return test::Run({"kubectl", "--kubeconfig", ClusterEnv("KUBECONFIG"), "delete", kind, name, cascade})
        .err;
  };
  ASSERT_EQ(remove("clusterextension", "--cascade=orphan"), "");
  ASSERT_EQ(remove("clusterobjectdeployment", "--cascade=orphan"), "");
  for (const json::Value& set :
       ListObjects({Set(1).gvk, "", "olm.operatorframework.io/owner-name=" + name})) {
    ASSERT_OK(DeleteObject(RefOf(set)));
    ASSERT_TRUE(AwaitGone(RefOf(set)));
  }
  ASSERT_OK(Patch(ConfigMap(), "data: {mode: changed}"));
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_EQ(json::Text(GetObject(ConfigMap()), "data.mode"), "changed");
  ExpectSameUids();
}

TEST_F(MigrateTest, ALeftoverCsvMovesAtItsVersionOrWithTheSubscriptionBesideIt) {
  const V0Install alone = InstallUnderV0();
  const V0Install beside = InstallUnderV0({}, name + "-b");
  Serve({alone.Bundle("1.0.0"), alone.Bundle("1.1.0"), beside.Bundle("1.0.0"), beside.Bundle("1.1.0")});
  for (const V0Install* install : {&alone, &beside}) ASSERT_OK(DeleteObject(install->Subscription()));
  ASSERT_OK(Apply(
      fmt::format("{{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {{name: again, "
                  "namespace: {0}}}, spec: {{name: {0}-b, source: community, sourceNamespace: olm}}}}",
                  name)));
  // OLM v0 has been removed, so nobody is there for the CSVs' finalizer, and the status service looks after
  // them.
  ASSERT_OK(DeleteObject(OlmOperator()));

  const Finished moved = Migrate({alone.Csv().name, "again", "--yes"});
  ASSERT_EQ(moved.exit_code, 0) << moved.err;
  EXPECT_TRUE(AwaitInstalled(ExtensionRef(name + "-b"), "1.1.0"));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  EXPECT_EQ(json::Text(GetObject(Extension()), "spec.source.catalog.version"), "1.0.0");
  EXPECT_EQ(UidOf({alone.Subscription().gvk, name, "again"}), "absent");
  ExpectMoved(alone);
  ExpectMoved(beside);
}

TEST_F(MigrateTest, EveryReasonIsGivenAtOnceAndNothingChanges) {
  const V0Install install =
      InstallUnderV0({.subscription = "{channel: beta, config: {selector: {matchLabels: {a: b}}}}",
                      .account = "installer",
                      .with_webhooks = true});
  const V0Install old = InstallUnderV0({.account = "installer"}, name + "-old");
  InstallUnderV0({.account = "installer"}, name + "-unknown");
  Serve({install.Bundle("1.0.0"), old.Bundle("2.0.0")});
  // The caller may read everything and preview, and change nothing of OLM's.
  ASSERT_OK(Apply(fmt::format(R"(---
{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: installer, namespace: {0}}}}}
---
{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: reader, namespace: {0}}}}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {0}-reader}},
  rules: [{{apiGroups: ["*"], resources: ["*"], verbs: [get, list, impersonate]}},
          {{apiGroups: [olm.operatorframework.io], resources: [clusterextensions], verbs: [create]}}]}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: {0}-reader}},
  roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {0}-reader}},
  subjects: [{{kind: ServiceAccount, name: reader, namespace: {0}}}]}})",
                              name)));
  const std::vector<std::string> before = Fingerprint();
  const Finished refused = Migrate({"--all", "--yes"});
  EXPECT_EQ(refused.exit_code, 1);
  for (const char* reason :
       {"spec.config.selector has no equivalent", "has no channel \"beta\"", "install cert-manager",
        "lacks rights", "-old: no ClusterCatalog has the installed bundle", "-unknown: no bundles found"})
    EXPECT_THAT(refused.err, testing::HasSubstr(reason));
  EXPECT_EQ(Fingerprint(), before);

  Serve({old.Bundle("1.0.0")});
  ASSERT_OK(Patch({{"operators.coreos.com", "v1", "OperatorGroup"}, name, "group"},
                  "{spec: {serviceAccountName: null}}"));
  const Finished token = test::Run({ClusterDir() / "state/bin/kubectl", "--kubeconfig",
                                    ClusterEnv("KUBECONFIG"), "create", "token", "reader", "-n", name});
  const Finished forbidden = Migrate({old.Csv().name, "--yes", "--token", std::string(Trim(token.out))});
  EXPECT_EQ(forbidden.exit_code, 1);
  for (const char* reason :
       {"cannot delete resource \"subscriptions\"", "cannot patch resource \"clusterserviceversions/status\"",
        "cannot delete resource \"clusterroles\""})
    EXPECT_THAT(forbidden.err, testing::HasSubstr(reason));
  EXPECT_EQ(Fingerprint(), before);
}

TEST_F(MigrateTest, DependentsLeaveOlmFirstAndDependenciesInstallFirst) {
  const std::string base = name + "-z";
  const V0Install app = InstallUnderV0(
      {.csv_spec = "customresourcedefinitions: {required: [{name: widgets.$P-z.example.com, version: v1, "
                   "kind: Widget}]}"},
      name, "{type: olm.package.required, value: {packageName: " + base + ", versionRange: '<2.0.0'}}");
  const V0Install dependency = InstallUnderV0({}, base);
  Serve({app.Bundle("1.0.0"), dependency.Bundle("1.0.0"), dependency.Bundle("1.1.0"),
         dependency.Bundle("2.0.0")});
  EXPECT_THAT(Migrate({base + "-sub", "--yes"}).err,
              testing::HasSubstr("stays with OLM v0 and needs the CRD"));
  EXPECT_THAT(Migrate({name + "-sub", "--yes"}).err, testing::HasSubstr("move " + base + " with it"));

  std::vector<std::string> order;
  const ApiRelay relay([&](const std::string& request, bool has_written) {
    if (has_written && request.find("/" + name + "/clusterserviceversions/") != std::string::npos &&
        request.starts_with("DELETE"))
      order.emplace_back(Split(request, '/').back());
    return true;
  });
  const Finished moved = Migrate({"--all", "--yes", "--api-server", relay.url()});
  ASSERT_EQ(moved.exit_code, 0) << moved.err;
  EXPECT_THAT(order, testing::ElementsAre(app.Csv().name, dependency.Csv().name));
  EXPECT_LT(moved.out.find("Moved " + dependency.Csv().name), moved.out.find("Moved " + app.Csv().name));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  EXPECT_TRUE(AwaitInstalled(ExtensionRef(base), "1.1.0"));
  ExpectMoved(app);
  ExpectMoved(dependency);
}

TEST_F(MigrateTest, ARunThatStopsAfterAnyWriteIsFinishedByTheNextWhileOlmRuns) {
  for (const char* kind : {"Issuer", "Certificate"})
    ASSERT_OK(ApplyStandInCrd({"cert-manager.io", "v1", kind}));
  V0Install install =
      InstallUnderV0({.subscription = "{config: {nodeSelector: {pool: infra}}}", .with_webhooks = true});
  Serve({install.Bundle("1.0.0"), install.Bundle("1.1.0")});
  ASSERT_OK(
      Patch(install.Condition(),
            "spec: {overrides: [{type: Upgradeable, status: 'False', reason: Busy, message: not now}]}"));
  const kube::Gvk admission = {"admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration"};
  const kube::Ref webhook = {admission, "", "check." + name + ".example.com"};
  const kube::Ref old_webhook = {admission, "", webhook.name + "-x7k2p"};
  const json::Value ca = json::At(GetObject(Crd()), "spec.conversion.webhook.clientConfig.caBundle");

  bool has_ca = false;
  ApiRelay relay([&](const std::string& request, bool has_written) {
    // As cert-manager would, but only once the command has seen that there is no CA yet.
    if (!has_ca && request.ends_with("/" + webhook.name) &&
        ConditionOf(GetObject(Extension()), "Installed").starts_with("True")) {
      EXPECT_THAT(json::TextMembers(GetObject(old_webhook), "metadata.annotations"),
                  testing::Contains(testing::Key("cert-manager.io/inject-ca-from")));
      has_ca = true;
      EXPECT_OK(Admin().Send(kube::JsonPatch(
          webhook,
          fmt::format(R"([{{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": {}}}])",
                      json::Serialize(ca)))));
    }
    return !has_written;
  });
  int runs = 0;
  bool was_woken = false;
  bool was_collected = false;
  for (Finished run = {.exit_code = 2}; run.exit_code != 0 && !HasFailure(); ++runs) {
    relay.Mend();
    run = Migrate({name + "-sub", "--yes", "--api-server", relay.url()});
    SCOPED_TRACE(run.err);
    ASSERT_LT(runs, 100);
    ASSERT_THAT(run.out + run.err, testing::ContainsRegex("Run the same command again|moved already"));
    if (!json::Members(GetObject(Deployment()), "metadata.labels").contains("olm.owner") &&
        !std::exchange(was_woken, true))
      ASSERT_OK(Patch(install.Csv(), "status: {phase: Pending, reason: DetectedClusterChange}", "status"));
    // The garbage collector takes it if OLM v0 gave it back to the CSV at the last moment.
    if (UidOf(install.Csv()) == "absent" && !std::exchange(was_collected, true))
      ASSERT_OK(DeleteObject(install.Condition()));
    install.Reconcile();

    ExpectSameUids();
    EXPECT_TRUE(install.HasItsRights());
    EXPECT_TRUE(has_ca || UidOf(old_webhook) != "absent");
    EXPECT_EQ(json::At(GetObject(Crd()), "spec.conversion.webhook.clientConfig.caBundle"), ca);
    const json::Value deployment = GetObject(Deployment());
    EXPECT_EQ(json::Text(deployment, "spec.template.spec.nodeSelector.pool"), "infra");
    EXPECT_FALSE(json::Members(deployment, "metadata.labels").contains("chandler.dev/owner-uid") &&
                 UidOf(install.Csv()) != "absent");
  }
  EXPECT_GT(runs, 30);
  ExpectMoved(install);

  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying", "not now"));
  EXPECT_EQ(json::Text(GetObject(Extension()), "status.install.bundle.version"), "1.0.0");
  ASSERT_OK(Patch(install.Condition(), "spec: {overrides: null}"));
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.1.0"));
  ExpectMoved(install);
}

}  // namespace
}  // namespace chandler::test
