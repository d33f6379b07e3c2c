#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "libs/common/base/files.h"
#include "libs/common/base/gzip.h"
#include "tests/cluster/olm_v1_fixture.h"
#include "tests/support/base/paths.h"

namespace chandler::test {
namespace {

class TakeoverTest : public OlmV1Test {
 protected:
  // Its ConfigMap has a key, and it has a second ConfigMap, that no other version has.
  SampleBundle Marked(const std::string& version) const {
    SampleBundle bundle = Sample(version);
    bundle.extra_manifests = {
        fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}, data: {{v{}: x}}}}", name,
                    version),
        fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: only-{}}}}}", version)};
    return bundle;
  }
  kube::Ref OnlyIn(const std::string& version) const {
    return Namespaced("v1", "ConfigMap", "only-" + version);
  }

  Objects InstallByHelm(SampleBundle& bundle, std::string_view source = "{}", std::string_view spec = "{}") {
    Objects objects = Rendered(bundle);
    OlmExtension(bundle.package, bundle.version, source, spec);
    StoreRelease(bundle, objects, 1, "deployed");
    ApplyAsHelm(bundle.package, objects);
    return objects;
  }

  // The operator runs `version`, and nothing is left of the others.
  void ExpectUpgradedTo(const std::string& version, const std::vector<std::string>& others) {
    ASSERT_TRUE(AwaitInstalled(Extension(), version));
    EXPECT_EQ(json::At(GetObject(ConfigMap()), "data"), Yaml(fmt::format("v{}: x", version)));
    for (const std::string& other : others) EXPECT_TRUE(AwaitGone(OnlyIn(other)));
  }

  static void ExpectNoOwners(const Objects& objects) {
    for (const json::Value& object : objects)
      EXPECT_THAT(json::Items(GetObject(RefOf(object)), "metadata.ownerReferences"), testing::IsEmpty())
          << RefOf(object).ToText();
  }
};

TEST_F(TakeoverTest, TheRecordedInstallGoesOnUntouchedAndItsNextUpgradePrunes) {
  SKIP_WITHOUT_SHARED();
  const std::filesystem::path folder = SharedPath("conformance/observed/takeover");
  const auto load = [&](const char* file) {
    const std::string uid = UidOf(ExtensionRef("demo"));
    Objects objects =
        json::ParseDocuments(absl::StrReplaceAll(ReadFile(folder / file).value(),
                                                 {{"7bc5a4c6-93ab-46bf-a010-5dee2b826259", uid}}))
            .value();
    for (json::Value& object : objects) {
      for (const char* field : {"uid", "resourceVersion"}) json::Edit(object, "metadata").erase(field);
      if (RefOf(object).gvk.kind == "Service") {
        for (const char* field : {"clusterIP", "clusterIPs"}) json::Edit(object, "spec").erase(field);
      }
      if (std::string payload;
          absl::Base64Unescape(ToAbsl(json::Text(object, "data.chunk")), &payload) && !payload.empty()) {
        json::Edit(object, "data")["chunk"] = absl::Base64Escape(
            Gzip(absl::StrReplaceAll(Gunzip(payload, 1 << 20).value(),
                                     {{"127.0.0.1:21500/bundles", ClusterEnv("CHANDLER_REGISTRY")}})));
      }
      WriteAsOlm(object);
    }
    return objects;
  };
  ASSERT_OK(Apply("{apiVersion: v1, kind: Namespace, metadata: {name: demo}}"));
  ASSERT_OK(CreateAccount("demo", "installer"));
  ASSERT_OK(GrantEverything("demo", "installer"));
  const json::Value recorded = load("clusterextension.yaml").front();
  const kube::Ref demo = RefOf(recorded);
  ASSERT_OK(Patch(demo, json::Serialize(json::Object{{"status", json::At(recorded, "status")}}), "status"));
  ASSERT_OK(Patch(demo, "metadata: {labels: {test: " + name + "}}"));
  load("release-secrets.yaml");
  const Objects objects = load("managed-objects.yaml");
  const std::vector<std::string> before = Fingerprints(objects);
  StopOlm();
  ASSERT_TRUE(AwaitTakenOver(demo, "1.1.0"));
  EXPECT_EQ(Fingerprints(objects), before);
  ExpectNoOwners(objects);

  const kube::Ref workload = {{"apps", "v1", "Deployment"}, "demo", "demo"};
  const std::string uid = UidOf(workload);
  Serve({{.package = "demo", .version = "1.1.0", .image = ClusterEnv("CHANDLER_REGISTRY") + "/demo:v1.1.0"},
         {.package = "demo",
          .version = "1.2.0",
          .with_crd = false,
          .extra_manifests = {
              "{apiVersion: v1, kind: ConfigMap, metadata: {name: demo-config}, data: {kept: '3'}}"}}});
  ASSERT_OK(Patch(demo, "spec: {source: {catalog: {version: 1.2.0}}}"));
  ASSERT_TRUE(AwaitInstalled(demo, "1.2.0"));
  EXPECT_EQ(UidOf(workload), uid);
  EXPECT_EQ(json::Items(GetObject(workload), "spec.template.spec.containers").size(), 1);
  EXPECT_EQ(json::At(GetObject({{"", "v1", "ConfigMap"}, "demo", "demo-config"}), "data"), Yaml("kept: '3'"));
  EXPECT_TRUE(AwaitGone({{"", "v1", "ConfigMap"}, "demo", "demo-new"}));
}

TEST_F(TakeoverTest, AChunkedHistoryThatEndsInFailureGivesItsDeployedEntry) {
  SampleBundle first = Marked("1.0.0"), second = Marked("1.1.0"), failed = Marked("1.2.0");
  const Objects objects = Rendered(second);
  Objects attempt = Rendered(failed);
  OlmExtension(name, "1.1.0", "version: 1.1.0");
  const kube::Ref oldest = StoreRelease(first, Rendered(first), 8, "superseded");
  ASSERT_OK(Patch(oldest, "data: {chunk: AAAA}"));
  StoreRelease(second, objects, 9, "deployed", "olmv1-system", 200);
  StoreRelease(failed, attempt, 10, "failed", "olmv1-system", 200);
  ApplyAsHelm(name, objects);
  std::erase_if(attempt, [](const json::Value& object) { return RefOf(object).gvk.kind != "ConfigMap"; });
  ApplyAsHelm(name, attempt);
  const Objects forgotten = {Yaml(CrdManifest(name, "Gadget", CrdVersion("v1", "")))};
  ApplyAsHelm(name, forgotten);
  ASSERT_OK(
      Patch(RefOf(forgotten[0]), "metadata: {labels: {olm.operatorframework.io/owner-name: " + name + "}}"));
  const kube::Ref widget = CreateWidget();
  const std::string widget_uid = UidOf(widget);
  const std::vector<std::string> before = Fingerprints(objects);
  StopOlm();
  ASSERT_TRUE(AwaitTakenOver(Extension(), "1.1.0"));
  ExpectNoOwners(objects);
  ExpectNoOwners(attempt);
  ExpectNoOwners(forgotten);
  EXPECT_EQ(json::At(GetObject(ConfigMap()), "data"), Yaml("v1.1.0: x"));

  second.properties = "{type: olm.gvk, value: {group: takeover.example.com, version: v1, kind: Widget}}";
  SampleBundle dependent = {.package = name + "-user", .version = "1.0.0", .with_crd = false};
  dependent.properties = absl::StrReplaceAll(second.properties, {{"olm.gvk", "olm.gvk.required"}});
  SampleBundle next = Marked("1.3.0");
  next.properties = second.properties;
  Serve({first, second, next, dependent});
  ASSERT_TRUE(AwaitInstalled(RequestAs(dependent.package, "{}"), "1.0.0"));
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.1.0"));
  EXPECT_THAT(json::Serialize(json::At(GetObject(Set(1)), "metadata.annotations")),
              testing::HasSubstr("takeover.example.com"));
  EXPECT_EQ(Fingerprints(objects), before);
  EXPECT_EQ(UidOf(Set(2)), "absent") << "it was rendered again";

  Request();
  ExpectUpgradedTo("1.3.0", {"1.1.0", "1.2.0"});
  ASSERT_OK(DeleteObject(ExtensionRef(dependent.package)));
  ASSERT_OK(DeleteObject(Extension()));
  ASSERT_TRUE(AwaitGone(Extension()));
  EXPECT_EQ(UidOf(Deployment()), "absent");
  EXPECT_EQ(UidOf(widget), widget_uid);
}

TEST_F(TakeoverTest, AnInterruptedUpgradeSkipsNoEdgeAndIsUndoneOnRequest) {
  SampleBundle first = Marked("1.0.0"), second = Marked("1.1.0");
  InstallByHelm(first, "version: '>=1.2.0'");
  const Objects attempt = Rendered(second);
  StoreRelease(second, attempt, 2, "pending-upgrade");
  ApplyAsHelm(name, attempt);
  const std::vector<std::string> before = Fingerprints(attempt);
  ServeImage(name, PushCatalog(name, {first, second, Marked("1.2.0")}));
  StopOlm();
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying",
                             "error upgrading from currently installed"));
  EXPECT_TRUE(ConditionOf(GetObject(Extension()), "Installed").starts_with("True"));
  Request("version: 1.0.0");
  ExpectUpgradedTo("1.0.0", {"1.1.0"});
  EXPECT_NE(Fingerprints(attempt), before) << "the installed bundle runs again once it is asked for";
}

TEST_F(TakeoverTest, AnInterruptedUpgradeRunsOnAsItIsWithoutARegistry) {
  SampleBundle first = Marked("1.0.0"), second = Marked("1.1.0");
  first.image = ClusterEnv("CHANDLER_REGISTRY") + "/absent:1";
  InstallByHelm(first);
  const Objects attempt = Rendered(second);
  StoreRelease(second, attempt, 2, "pending-upgrade");
  ApplyAsHelm(name, attempt);
  const std::vector<std::string> before = Fingerprints(attempt);
  StopOlm();
  ASSERT_TRUE(AwaitTakenOver(Extension(), "1.0.0"));
  EXPECT_EQ(Fingerprints(attempt), before);
  Serve({first, second});
  ExpectUpgradedTo("1.1.0", {"1.0.0"});
}

TEST_F(TakeoverTest, WhatAnUnfinishedFirstInstallLeftIsAdoptedOrPruned) {
  SampleBundle first = Marked("1.0.0");
  Objects objects = Rendered(first);
  OlmExtension(name, "");
  StoreRelease(first, objects, 1, "failed");
  StoreRelease(first, objects, 2, "pending-install");
  std::erase_if(objects, [](const json::Value& object) { return RefOf(object).gvk.kind == "Deployment"; });
  ApplyAsHelm(name, objects);
  const std::string crd_uid = UidOf(Crd());
  StopOlm();
  ASSERT_TRUE(AwaitCondition(Extension(), "Installed", "False"));
  EXPECT_EQ(UidOf(Deployment()), "absent");
  Serve({first, Marked("1.1.0"), Marked("1.2.0")});
  ExpectUpgradedTo("1.2.0", {"1.0.0"});
  EXPECT_EQ(UidOf(Crd()), crd_uid);
}

TEST_F(TakeoverTest, OlmsRevisionsMakeWayForOursAndTakeNothingWithThem) {
  SampleBundle first = Marked("1.0.0"), second = Marked("1.1.0");
  const Objects objects = Rendered(first);
  OlmExtension(name, "1.0.0");
  ApplyAsRevision(first, objects, 3, true);
  ApplyAsRevision(second, Rendered(second), 4, false);
  const json::Value pods = json::At(GetObject(Deployment()), "spec.template");
  const std::vector<std::string> before = Fingerprints(objects);
  StopOlm();
  ASSERT_TRUE(AwaitTakenOver(Extension(), "1.0.0"));
  ASSERT_TRUE(AwaitGone({kube::kSecretKind, "olmv1-system", Set(3).name}));
  EXPECT_EQ(UidOf(Set(4)), "absent");
  EXPECT_EQ(Fingerprints(objects), before);
  ExpectNoOwners(objects);
  Serve({first, second});
  ExpectUpgradedTo("1.1.0", {"1.0.0"});
  ASSERT_OK(Patch(Extension(), "metadata: {annotations: {chandler.dev/rollback-to: 1.0.0}}"));
  ExpectUpgradedTo("1.0.0", {"1.1.0"});
  EXPECT_EQ(json::At(GetObject(Deployment()), "spec.template"), pods);
}

TEST_F(TakeoverTest, AConfigurationThatOlmNeverSawIsRendered) {
  SampleBundle bundle = Marked("1.0.0");
  InstallByHelm(bundle);
  ASSERT_OK(Patch(Extension(),
                  "status: {conditions: [{type: Installed, status: 'True', reason: Succeeded, message: '', "
                  "observedGeneration: 1, lastTransitionTime: '2026-01-01T00:00:00Z'}]}",
                  "status"));
  Request("{}", "config: {configType: Inline, inline: {deploymentConfig: {nodeSelector: {a: b}}}}");
  StopOlm();
  EXPECT_TRUE(Await(Deployment(), [](const json::Value& live) {
    return json::Text(live, "spec.template.spec.nodeSelector.a") == "b";
  }));
}

TEST_F(TakeoverTest, ItGoesOnAfterAKillAtAnyStep) {
  SampleBundle bundle = Marked("1.0.0");
  const Objects objects = Rendered(bundle);
  OlmExtension(name, "1.0.0");
  ApplyAsRevision(bundle, objects, 1, true);
  const std::vector<std::string> before = Fingerprints(objects);
  // A policy refuses one kind of write after another, which holds the take-over at that step for the kill.
  const std::vector<std::string> steps = {"UPDATE deployments",       "CREATE clusterobjectdeployments",
                                          "CREATE clusterobjectsets", "UPDATE clusterobjectsets/status",
                                          "DELETE clusterobjectsets", "UPDATE clusterextensions"};
  const kube::Ref policy = {{"admissionregistration.k8s.io", "v1", "ValidatingAdmissionPolicy"}, "", name};
  const kube::Ref gate = Namespaced("v1", "ConfigMap", "gate");
  ASSERT_OK(Apply(fmt::format(R"yaml(
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: gate, namespace: {0}}}, data: {{closed: "{1}"}}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {0}}}
spec:
  paramKind: {{apiVersion: v1, kind: ConfigMap}}
  matchConstraints:
    resourceRules: [{{apiGroups: [apps, olm.operatorframework.io], apiVersions: [v1], operations: ["*"], resources: ["*/*"]}}]
  variables:
    - name: step
      expression: "request.operation + ' ' + request.resource.resource + (has(request.subResource) ? '/' + request.subResource : '')"
  validations:
    - expression: "!(variables.step in params.data.closed.split(','))"
      messageExpression: "'{0} holds ' + variables.step + '.'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {0}}}
spec:
  policyName: {0}
  validationActions: [Deny]
  paramRef: {{name: gate, namespace: {0}, parameterNotFoundAction: Allow}})yaml",
                              name, fmt::join(steps, ","))));
  ASSERT_TRUE(Eventually([&] {
    kube::Call probe = kube::MergePatch(Deployment(), "{}");
    probe.query["dryRun"] = "All";
    return testing::AssertionResult(!Admin().Send(probe).ok());
  }));
  StopOlm();
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    const std::string refusal = fmt::format("{} holds {}.", name, *step);
    ASSERT_TRUE(Eventually([&] {
      return testing::AssertionResult(ReadFile(ClusterDir() / "resolver.log")->find(refusal) !=
                                      std::string::npos);
    })) << *step;
    Kill("resolver");
    ASSERT_OK(Patch(gate, fmt::format("data: {{closed: '{}'}}", fmt::join(step + 1, steps.end(), ","))));
    Start("resolver");
  }
  EXPECT_OK(DeleteObject({{policy.gvk.group, "v1", "ValidatingAdmissionPolicyBinding"}, "", name}));
  EXPECT_OK(DeleteObject(policy));
  ASSERT_TRUE(AwaitTakenOver(Extension(), "1.0.0"));
  EXPECT_EQ(Fingerprints(objects), before);
  EXPECT_EQ(UidOf(Set(1)), "absent");
  EXPECT_EQ(UidOf(Set(3)), "absent");
}

TEST_F(TakeoverTest, AnExtensionDeletedMeanwhileIsUninstalledAndKeepsItsData) {
  SampleBundle bundle = Marked("1.0.0");
  InstallByHelm(bundle);
  const kube::Ref widget = CreateWidget();
  const kube::Ref catalog = ServeImage(name, PushCatalog(name, {bundle}));
  ASSERT_OK(Patch(catalog, "metadata: {finalizers: [olm.operatorframework.io/delete-server-cache]}"));
  for (const kube::Ref& ref : {Extension(), catalog}) ASSERT_OK(DeleteObject(ref));
  StopOlm();
  for (const kube::Ref& ref : {Extension(), catalog}) ASSERT_TRUE(AwaitGone(ref));
  EXPECT_EQ(UidOf(Deployment()), "absent");
  EXPECT_NE(UidOf(widget), "absent");
  EXPECT_THAT(json::Items(GetObject(Crd()), "metadata.ownerReferences"), testing::IsEmpty());
}

TEST_F(TakeoverTest, ItActsAsTheAccountAndLeavesOthersObjectsAlone) {
  SampleBundle bundle = Marked("1.0.0");
  InstallByHelm(bundle, "{}", "serviceAccount: {name: installer}");
  ASSERT_OK(CreateAccount(name, "installer"));
  json::Value patch;
  json::Edit(patch, "metadata")["ownerReferences"] =
      ControlledBy(Namespaced("v1", "ServiceAccount", "installer"));
  ASSERT_OK(Patch(OnlyIn("1.0.0"), json::Serialize(patch)));
  const json::Value others = GetObject(OnlyIn("1.0.0"));
  const json::Value untouched = GetObject(ConfigMap());
  StopOlm();
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying: cannot take over", "lacks rights"));
  EXPECT_EQ(GetObject(ConfigMap()), untouched);
  Request();
  ASSERT_TRUE(
      AwaitCondition(Set(1), "Progressing", "True Retrying", "Conflicting Owner: ServiceAccount/installer"));
  EXPECT_EQ(GetObject(OnlyIn("1.0.0")), others);
}

TEST_F(TakeoverTest, AnUnreadableReleaseHoldsOnlyItsOwnExtensionWhichCanStartAfresh) {
  SampleBundle bundle = Marked("1.0.0");
  SampleBundle sound = {.package = name + "-sound", .version = "1.0.0"};
  const Objects objects = InstallByHelm(bundle);
  InstallByHelm(sound);
  const kube::Ref index = StoreRelease(bundle, objects, 1, "deployed");
  ASSERT_OK(Patch(index, "data: {chunk: " + absl::Base64Escape(Gzip("{}")) + "}"));
  ServeImage(name, PushCatalog(name, {bundle, Marked("1.1.0"), sound}));
  const std::vector<std::string> before = Fingerprints(objects);
  StopOlm();
  ASSERT_TRUE(AwaitInstalled(ExtensionRef(sound.package), "1.0.0"));
  ASSERT_TRUE(
      AwaitCondition(Extension(), "Progressing", "True Retrying", index.name + ": it is not a Helm release"));
  EXPECT_EQ(json::Text(GetObject(Extension()), "status.install.bundle.version"), "1.0.0");
  EXPECT_EQ(Fingerprints(objects), before);

  const std::string uid = UidOf(Deployment());
  ASSERT_OK(DeleteWith(Extension(), "Orphan"));
  ASSERT_TRUE(AwaitGone(Extension()));
  Request("version: 1.1.0");
  ExpectUpgradedTo("1.1.0", {});
  EXPECT_EQ(UidOf(Deployment()), uid);
}

TEST_F(TakeoverTest, AReleaseInAnotherNamespaceCountsOnlyIfThatIsOlms) {
  SampleBundle bundle = Marked("1.0.0"), planted = Marked("6.6.6");
  const Objects objects = Rendered(bundle);
  const std::string olms = name + "-olm";
  ASSERT_OK(Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + olms + "}}"));
  OlmExtension(name, "1.0.0");
  StoreRelease(bundle, objects, 1, "deployed", olms);
  StoreRelease(planted, Rendered(planted), 2, "deployed", name);
  ASSERT_OK(
      Patch(StoreRelease(planted, Rendered(planted), 3, "deployed"), "metadata: {ownerReferences: null}"));
  ApplyAsHelm(name, objects);
  StopOlm();
  ASSERT_TRUE(
      AwaitCondition(Extension(), "Progressing", "True Retrying", "namespace " + olms + " is OLM v1's"));
  ASSERT_OK(GrantEverything(olms, "operator-controller-controller-manager"));
  ASSERT_TRUE(AwaitTakenOver(Extension(), "1.0.0"));
  EXPECT_EQ(UidOf(OnlyIn("6.6.6")), "absent");

  StartOlm();
  SampleBundle other = {.package = name + "-other", .version = "1.0.0"};
  OlmExtension(other.package, "1.0.0");
  StoreRelease(other, Rendered(other), 1, "deployed", "default");
  Restart("resolver", "--olm-namespace default");
  StopOlm();
  EXPECT_TRUE(AwaitTakenOver(ExtensionRef(other.package), "1.0.0"));
  Restart("resolver");
}

TEST_F(TakeoverTest, ASetThatAUserMadeUnderOlmKeepsItsObjects) {
  const json::Value object =
      Yaml(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {0}, namespace: {0}}}}}", name));
  ASSERT_OK(Apply(fmt::format(
      "{{apiVersion: olm.operatorframework.io/v1, kind: ClusterObjectSet, metadata: {{name: {}, labels: "
      "{{test: {}}}, "
      "finalizers: [olm.operatorframework.io/teardown]}}, spec: {{lifecycleState: Active, revision: 1, "
      "collisionProtection: Prevent, phases: [{{name: all, objects: [{{object: {}}}]}}]}}}}",
      Set(1).name, name, json::Serialize(object))));
  json::Value owned = object;
  json::Edit(owned, "metadata")["ownerReferences"] = ControlledBy(Set(1));
  WriteAsOlm(owned);
  const std::string uid = UidOf(ConfigMap());
  StopOlm();
  ASSERT_TRUE(AwaitCondition(Set(1), "Available", "True"));
  EXPECT_EQ(UidOf(ConfigMap()), uid);
  ExpectNoOwners({object});
  ASSERT_OK(DeleteObject(Set(1)));
  EXPECT_TRUE(AwaitGone(ConfigMap()));
}

TEST_F(TakeoverTest, OlmsCrdIsWidenedOnceOlmHasStoppedAndThenFollowsChandler) {
  const kube::Ref ref = {kube::kCrdKind, "", "clusterextensions.olm.operatorframework.io"};
  const json::Value ours = GetObject(ref);
  const auto spec_of = [](json::Value& crd) -> json::Value& {
    return json::Edit(json::Edit(crd, "spec")["versions"].as_array().front(),
                      "schema.openAPIV3Schema.properties")["spec"];
  };
  json::Value olms = ours;
  json::Edit(spec_of(olms), "properties").erase("config");
  json::Edit(spec_of(olms), "properties")["later"] = Yaml("type: string");
  json::Edit(spec_of(olms))["required"] = Yaml("[namespace, serviceAccount, source]");
  json::Edit(olms, "metadata") = {{"name", ref.name},
                                  {"resourceVersion", json::Text(ours, "metadata.resourceVersion")}};
  ASSERT_OK(Admin().Send(kube::Replace(ref, json::Serialize(olms))));
  const auto is_widened = [&](json::Value crd) {
    return json::Members(spec_of(crd), "properties").contains("config") &&
           json::Members(spec_of(crd), "properties").contains("later") &&
           json::Items(spec_of(crd), "required").size() == 2 &&
           Lookup(json::TextMembers(crd, "metadata.annotations"), "chandler.dev/manifest-hash").size() == 64;
  };
  EXPECT_FALSE(is_widened(GetObject(ref)));
  StopOlm();
  EXPECT_TRUE(Await(ref, is_widened));
  ASSERT_OK(Patch(ref, "metadata: {annotations: {chandler.dev/manifest-hash: older}}"));
  EXPECT_TRUE(Await(ref, is_widened));
  EXPECT_EQ(UidOf(ref), json::Text(ours, "metadata.uid"));

  ASSERT_OK(
      Patch(ref, "metadata: {annotations: {chandler.dev/manifest-hash: null, chandler.dev/widened: null}}"));
  EXPECT_TRUE(Await(
      ref, [&](json::Value crd) { return !json::Members(spec_of(crd), "properties").contains("later"); }));
}

TEST_F(TakeoverTest, AFreshInstallLooksForNothingOfOlms) {
  StopOlm();
  const AuditMark mark;
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  EXPECT_THAT(mark.Work(),
              testing::Each(testing::Not(testing::AnyOf(testing::StartsWith("resolver list"),
                                                        testing::HasSubstr("subjectaccessreviews")))));
}

}  // namespace
}  // namespace chandler::test
