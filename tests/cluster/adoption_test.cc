#include <absl/strings/escaping.h>
#include <absl/synchronization/mutex.h>
#include <absl/time/clock.h>

#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "libs/common/mirror/mirror.h"
#include "tests/cluster/olm_v0_crds.h"
#include "tests/support/base/fake_server.h"
#include "tests/support/cluster/channel.h"
#include "tests/support/cluster/objects.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

class AdoptionTest : public ClusterTest {
 protected:
  static void SetUpTestSuite() { InstallOlmV0Crds(); }
  static void TearDownTestSuite() { RemoveOlmV0Crds(); }

  void TearDown() override {
    for (const kube::Ref& ref : made_) EXPECT_OK(DeleteObject(ref));
    ClusterTest::TearDown();
  }

  // `content` is YAML. The object is visible to adoption, and is deleted after the test.
  kube::Ref Make(std::string_view api_version, std::string_view kind, std::string name,
                 std::string_view content = "{}", std::string ns = "default") {
    const kube::Ref ref = {kube::Gvk::Of(api_version, kind), std::move(ns), std::move(name)};
    json::Value object = json::ParseDocument(content).value();
    json::Edit(object)["apiVersion"] = api_version;
    json::Edit(object)["kind"] = kind;
    json::Edit(object, "metadata")["name"] = ref.name;
    json::Edit(object, "metadata.labels").emplace("olm.managed", "true");
    EXPECT_OK(Admin().Send(kube::Create(ref, json::Serialize(object))));
    made_.push_back(ref);
    return ref;
  }

  kube::Ref MakeCsv(std::string name, std::string_view metadata = "{}", std::string_view owned = "",
                    std::string ns = "default") {
    return Make(kV0, "ClusterServiceVersion", std::move(name),
                fmt::format("metadata: {}\nspec: {{displayName: x, install: {{strategy: deployment}}, "
                            "customresourcedefinitions: {{owned: [{}]}}}}",
                            metadata, owned),
                std::move(ns));
  }

  kube::Ref MakeSubscription(std::string name, std::string_view package, std::string_view status = "") {
    const kube::Ref ref = Make(kV0, "Subscription", std::move(name),
                               fmt::format("spec: {{name: {}, source: s, sourceNamespace: s}}", package));
    EXPECT_OK(
        Patch(ref, fmt::format("status: {{lastUpdated: '2026-01-01T00:00:00Z', {}}}", status), "status"));
    return ref;
  }

  kube::Ref MakePlan(std::string name, std::string_view metadata = "{}") {
    return Make(
        kV0, "InstallPlan", std::move(name),
        fmt::format(
            "metadata: {}\nspec: {{approval: Manual, approved: false, clusterServiceVersionNames: []}}",
            metadata));
  }

  static kube::Ref OperatorRef(std::string name) {
    return {{"operators.coreos.com", "v1", "Operator"}, "", std::move(name)};
  }

  // The operators that an object's labels name, in order and joined by spaces.
  static std::string OperatorsOf(const json::Value& object) {
    std::vector<std::string> names;
    for (const auto& [key, value] : json::TextMembers(object, "metadata.labels")) {
      if (key.starts_with("operators.coreos.com/")) names.push_back(key.substr(key.find('/') + 1));
    }
    return fmt::format("{}", fmt::join(names, " "));
  }

  static testing::AssertionResult AwaitOperators(const kube::Ref& ref, std::string_view names) {
    return Await(ref, [&](const json::Value& object) { return OperatorsOf(object) == names; });
  }

  static testing::AssertionResult AwaitListed(const std::string& name, const kube::Ref& part,
                                              std::string_view text = "") {
    return Await(OperatorRef(name), [&](const json::Value& object) {
      return std::ranges::any_of(json::Items(object, "status.components.refs"), [&](const json::Value& ref) {
        return json::Text(ref, "kind") == part.gvk.kind && json::Text(ref, "name") == part.name &&
               json::Serialize(ref).find(text) != std::string::npos;
      });
    });
  }

  // Returns once adoption has dealt with what came before, by giving it something more to do.
  void AwaitCaughtUp() {
    const std::string name = fmt::format("marker{}", made_.size());
    ASSERT_TRUE(
        AwaitListed(name, Make("v1", "Secret", name,
                               fmt::format("metadata: {{labels: {{operators.coreos.com/{}: x}}}}", name))));
  }

  static std::vector<std::string> RequestsAbout(const AuditMark& mark, std::string_view word) {
    std::vector<std::string> requests = mark.Work();
    std::erase_if(requests, [&](const std::string& request) {
      return !request.starts_with("status ") || request.find(word) == std::string::npos;
    });
    return requests;
  }

  static constexpr std::string_view kV0 = "operators.coreos.com/v1alpha1";
  static constexpr char kPods[] = R"(spec:
  selector: {matchLabels: {a: b}}
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}})";

 private:
  std::vector<kube::Ref> made_;
};

TEST_F(AdoptionTest, EveryKindIsPatchedOnceListedAndFollowsAChangeOfPackage) {
  const AuditMark mark;
  const std::string rbac = "rbac.authorization.k8s.io/v1";
  const std::string owned =
      "metadata: {labels: {olm.owner: whole, olm.owner.namespace: default, olm.owner.kind: "
      "ClusterServiceVersion}}\n";
  const std::string rules = owned + "rules: [{apiGroups: [''], resources: [pods], verbs: [delete]}]";
  const std::string binding =
      owned + "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: part}";
  const kube::Ref csv = MakeCsv("whole", "{}", "{name: parts.part.example.com, kind: Part, version: v1}");
  const kube::Ref service = Make("v1", "Service", "part", owned + "spec: {ports: [{port: 80}]}");
  const kube::Ref secret = Make(
      "v1", "Secret", "part",
      fmt::format("metadata: {{labels: {{olm.managed: 'no', operators.coreos.com/user: x}}, ownerReferences: "
                  "[{{apiVersion: {}, kind: ClusterServiceVersion, name: whole, uid: {}}}]}}",
                  kV0, json::Text(GetObject(csv), "metadata.uid")));
  const std::vector<kube::Ref> parts = {
      service,
      MakePlan("part"),
      Make("v1", "Namespace", "part", owned),
      Make("v1", "ConfigMap", "part", owned + "data: {a: b}", "kube-public"),
      Make("v1", "ServiceAccount", "part", owned),
      Make(rbac, "Role", "part", rules),
      Make(rbac, "ClusterRole", "part", rules),
      Make(rbac, "RoleBinding", "part", binding),
      Make(rbac, "ClusterRoleBinding", "part", binding),
      Make("apps/v1", "Deployment", "part", owned + kPods),
      Make("apiregistration.k8s.io/v1", "APIService", "v1.part.example.org",
           owned +
               "spec: {group: part.example.org, version: v1, groupPriorityMinimum: 1, versionPriority: 1}"),
      Make("apiextensions.k8s.io/v1", "CustomResourceDefinition", "parts.part.example.com",
           "spec: {group: part.example.com, scope: Cluster, names: {kind: Part, plural: parts}, versions: "
           "[{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}"),
      MakeSubscription("part", "one",
                       "installedCSV: whole, installPlanRef: {namespace: default, name: part}")};
  const kube::Ref unseen = Make("v1", "ConfigMap", "unseen",
                                "metadata: {labels: {olm.managed: 'no', olm.owner: whole, "
                                "olm.owner.namespace: default, olm.owner.kind: ClusterServiceVersion}}");
  for (const kube::Ref& part : parts) ASSERT_TRUE(AwaitListed("one.default", part));
  ASSERT_TRUE(AwaitListed("one.default", secret));
  ASSERT_TRUE(AwaitListed("one.default", {{.kind = "OperatorCondition"}, "default", "whole"}));
  ASSERT_OK(Patch(service,
                  "status: {conditions: [{type: Balanced, status: 'True', reason: R, message: M, "
                  "lastTransitionTime: '2026-01-01T00:00:00Z'}]}",
                  "status"));
  ASSERT_OK(Patch(csv, "status: {phase: Succeeded}", "status"));
  ASSERT_TRUE(AwaitListed("one.default", service, "Balanced"));
  ASSERT_TRUE(AwaitListed("one.default", csv, "Succeeded"));
  EXPECT_THAT(
      RequestsAbout(mark, "part"),
      testing::AllOf(testing::SizeIs(parts.size() + 1), testing::Each(testing::StartsWith("status patch "))));
  EXPECT_EQ(OperatorsOf(GetObject(unseen)), "");

  ASSERT_OK(Patch(parts.back(), "spec: {name: two}"));
  for (const kube::Ref& part : parts) ASSERT_TRUE(AwaitOperators(part, "two.default"));
  ASSERT_TRUE(AwaitOperators(secret, "two.default user"));
  ASSERT_TRUE(AwaitGone(OperatorRef("one.default")));

  ASSERT_OK(Patch(service, "metadata: {labels: {olm.owner: null}}"));
  ASSERT_TRUE(AwaitOperators(service, ""));
  EXPECT_EQ(json::TextMembers(GetObject(service), "metadata.labels").size(), 3);
}

TEST_F(AdoptionTest, EarlierPlansAndCopiesLoseTheLabel) {
  const kube::Ref earlier = MakePlan("earlier", "{labels: {operators.coreos.com/plans.default: ''}}");
  const kube::Ref first = MakePlan("first"), second = MakePlan("second");
  const kube::Ref copy = MakeCsv(
      "copy",
      "{labels: {operators.coreos.com/plans.default: ''}, annotations: {olm.operatorNamespace: home}}");
  MakeSubscription("first", "plans", "installedCSV: copy, installPlanRef: {namespace: default, name: first}");
  MakeSubscription("second", "plans", "installPlanRef: {namespace: default, name: second}");
  for (const kube::Ref& ref : {first, second}) EXPECT_TRUE(AwaitOperators(ref, "plans.default"));
  for (const kube::Ref& ref : {earlier, copy}) EXPECT_TRUE(AwaitOperators(ref, ""));
}

TEST_F(AdoptionTest, AnOperatorReturnsWhileItHasComponentsAndOnlyGeneratedOnesAreDeleted) {
  const kube::Ref by_hand = Make("operators.coreos.com/v1", "Operator", "by-hand");
  const kube::Ref secret =
      Make("v1", "Secret", "shared",
           "metadata: {labels: {operators.coreos.com/by-hand: '', operators.coreos.com/generated: ''}}");
  ASSERT_TRUE(AwaitListed("generated", secret));
  ASSERT_OK(DeleteObject(OperatorRef("generated")));
  ASSERT_TRUE(AwaitListed("generated", secret));
  ASSERT_TRUE(AwaitListed("by-hand", secret));
  ASSERT_OK(DeleteObject(secret));
  EXPECT_TRUE(AwaitGone(OperatorRef("generated")));
  EXPECT_TRUE(Await(by_hand, [](const json::Value& object) {
    return json::Members(object, "status.components").size() == 1;
  }));
}

TEST_F(AdoptionTest, AnIllegalNameGivesOneEventAndNoAttemptAtAnOperator) {
  const AuditMark mark;
  const kube::Ref subscription = MakeSubscription("illegal", "Big_one");
  ASSERT_TRUE(AwaitOperators(subscription, "Big_one.default"));
  const std::string about = fmt::format("reason=UnusableOperatorName,involvedObject.uid={}",
                                        json::Text(GetObject(subscription), "metadata.uid"));
  AwaitCaughtUp();
  EXPECT_TRUE(Eventually([&] {
    const json::Array events = ListObjects({.gvk = {"", "v1", "Event"}, .field_selector = about});
    return testing::AssertionResult(events.size() == 1) << events.size() << " Events";
  }));
  EXPECT_THAT(RequestsAbout(mark, "Big_one"), testing::IsEmpty());
}

TEST_F(AdoptionTest, StandsAsideForOlmV0AndThenWritesOnlyWhatIsMissing) {
  kube::Ref last;
  for (int i = 0; i < 50; ++i)
    last = Make("v1", "Secret", fmt::format("steady{}", i),
                "metadata: {labels: {operators.coreos.com/steady: ''}}");
  ASSERT_TRUE(AwaitListed("steady", last));
  const kube::Ref rival = Make("apps/v1", "Deployment", "olm-operator", kPods);
  const AuditMark mark;
  Restart("status");
  const kube::Ref subscription = MakeSubscription("waits", "waits");
  const kube::Ref copy =
      MakeCsv("mislabelled",
              "{labels: {olm.copiedFrom: home, operators.coreos.com/a: '', operators.coreos.com/b: ''}}");
  absl::SleepFor(absl::Milliseconds(500));
  EXPECT_EQ(OperatorsOf(GetObject(subscription)), "");

  ASSERT_OK(Patch(rival, "spec: {replicas: 0}"));
  EXPECT_TRUE(AwaitOperators(subscription, "waits.default"));
  EXPECT_TRUE(AwaitOperators(copy, ""));
  AwaitCaughtUp();
  EXPECT_THAT(RequestsAbout(mark, "mislabelled"), testing::SizeIs(1));
  EXPECT_THAT(RequestsAbout(mark, "steady"), testing::IsEmpty());
}

TEST_F(AdoptionTest, CopiesInFourHundredNamespacesCostNoRequestsAndLittleMemory) {
  constexpr int kOperators = 15;
  json::Value copy;
  for (int i = 0; i < kOperators; ++i) {
    const std::string name = fmt::format("everywhere{}", i);
    const kube::Ref csv = MakeCsv(name, "{labels: {operators.coreos.com/" + name + ": ''}}");
    ASSERT_TRUE(AwaitListed(name, csv));
    copy = GetObject(csv);
  }
  int namespaces = 0;
  const auto resident_kib_with = [&](int wanted) {
    for (; namespaces < wanted; ++namespaces) {
      const std::string ns = fmt::format("tenant{}", namespaces);
      EXPECT_OK(Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + ns + "}}"));
      std::vector<kube::Call> calls;
      for (int i = 0; i < kOperators; ++i) {
        json::Edit(copy, "metadata") = {{"name", fmt::format("tenant-copy{}", i)},
                                        {"labels", json::Object{{"olm.copiedFrom", "default"}}}};
        calls.push_back(kube::Create({RefOf(copy).gvk, ns}, json::Serialize(copy)));
      }
      for (const absl::StatusOr<std::string>& created : Admin().SendAll(std::move(calls))) EXPECT_OK(created);
    }
    AwaitCaughtUp();
    const std::string pid(Trim(ReadFile(ClusterDir() / "status.pid").value()));
    const std::string status = ReadFile("/proc/" + pid + "/status").value();
    return std::stol(status.substr(status.find("RssAnon:") + std::string_view("RssAnon:").size()));
  };
  const AuditMark mark;
  const long few = resident_kib_with(10);
  EXPECT_LT(resident_kib_with(400), few + 2048) << "keeping the copies' metadata alone would take 4 MiB";
  EXPECT_THAT(RequestsAbout(mark, "tenant"), testing::IsEmpty());
  EXPECT_EQ(json::Serialize(GetObject(OperatorRef("everywhere0"))).find("tenant"), std::string::npos);
}

TEST_F(AdoptionTest, PatchesRunTogetherButNoMoreThanEightAtOnce) {
  constexpr int kLimit = 8;
  absl::Mutex mutex;
  int held = 0;
  int most_held = 0;
  const TempDir folder = TempDir::Create().value();
  const std::string certificate = folder.path() / "tls.crt";
  const std::string key = folder.path() / "tls.key";
  MakeCertificate(certificate, key);
  auto server = std::make_unique<httplib::SSLServer>(certificate.c_str(), key.c_str());
  server->new_task_queue = [] { return new httplib::ThreadPool(size_t{4} * kLimit); };
  // An admission webhook that holds each patch long enough for the others to arrive.
  const FakeServer webhook(std::move(server),
                           [&](const httplib::Request& request, httplib::Response& response) {
                             const absl::MutexLock lock(&mutex);
                             most_held = std::max(most_held, ++held);
                             const auto too_many = [&] { return most_held > kLimit; };
                             mutex.AwaitWithTimeout(absl::Condition(&too_many), absl::Milliseconds(500));
                             --held;
                             json::Value review = json::Parse(request.body).value();
                             json::Edit(review)["response"] =
                                 json::Object{{"uid", json::At(review, "request.uid")}, {"allowed", true}};
                             response.set_content(json::Serialize(review), "application/json");
                           });
  Make("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "slow",
       fmt::format(R"(webhooks:
  - name: slow.example.com
    clientConfig: {{url: "https://{}/", caBundle: {}}}
    objectSelector: {{matchLabels: {{olm.owner: many}}}}
    rules: [{{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}}]
    admissionReviewVersions: [v1]
    sideEffects: None)",
                   webhook.host(), absl::Base64Escape(ReadFile(certificate).value())));
  std::vector<kube::Ref> parts(size_t{3} * kLimit);
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = Make("v1", "ConfigMap", fmt::format("many{}", i),
                    "metadata: {labels: {olm.owner: many, olm.owner.namespace: default, olm.owner.kind: "
                    "ClusterServiceVersion}}");
  }
  const auto peak = [&] {
    const absl::MutexLock lock(&mutex);
    return most_held;
  };
  ASSERT_TRUE(Eventually(
      [&] { return testing::AssertionResult(Patch(parts[0], "data: {a: b}").ok() && peak() > 0); }));

  MakeCsv("many", "{labels: {operators.coreos.com/many: ''}}");
  for (const kube::Ref& part : parts) ASSERT_TRUE(AwaitOperators(part, "many"));
  EXPECT_THAT(peak(), testing::AllOf(testing::Gt(1), testing::Le(kLimit)));
}

TEST_F(AdoptionTest, ARefusedPatchHoldsUpNoOtherAndIsRetried) {
  const std::string admission = "admissionregistration.k8s.io/v1";
  Make(admission, "ValidatingAdmissionPolicy", "refuse", R"(spec:
  matchConstraints:
    objectSelector: {matchLabels: {refused: "yes"}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [UPDATE], resources: ["*"]}]
  validations: [{expression: "false"}])");
  const kube::Ref binding = Make(admission, "ValidatingAdmissionPolicyBinding", "refuse",
                                 "spec: {policyName: refuse, validationActions: [Deny]}");
  const std::string owner =
      "olm.owner: partly, olm.owner.namespace: default, olm.owner.kind: ClusterServiceVersion";
  const kube::Ref refused =
      Make("v1", "ConfigMap", "refused", "metadata: {labels: {refused: 'yes', " + owner + "}}");
  ASSERT_TRUE(Eventually([&] { return testing::AssertionResult(!Patch(refused, "data: {a: b}").ok()); }));
  const kube::Ref allowed = Make("v1", "ConfigMap", "allowed", "metadata: {labels: {" + owner + "}}");
  const kube::Ref plan = MakePlan("refused", "{labels: {refused: 'yes'}}");
  const kube::Ref earlier = MakePlan("former", "{labels: {operators.coreos.com/partly.default: ''}}");
  const kube::Ref csv = MakeCsv("partly");
  const kube::Ref subscription = MakeSubscription(
      "partly", "partly", "installedCSV: partly, installPlanRef: {namespace: default, name: refused}");
  for (const kube::Ref& ref : {subscription, csv, allowed})
    EXPECT_TRUE(AwaitOperators(ref, "partly.default"));
  for (const kube::Ref& ref : {refused, plan}) EXPECT_EQ(OperatorsOf(GetObject(ref)), "");

  EXPECT_EQ(OperatorsOf(GetObject(earlier)), "partly.default");

  ASSERT_OK(DeleteObject(binding));
  EXPECT_TRUE(AwaitOperators(earlier, ""));
  for (const kube::Ref& ref : {refused, plan}) EXPECT_TRUE(AwaitOperators(ref, "partly.default"));
}

TEST_F(AdoptionTest, TheFlagOverridesDetectionAndAnAbsentKindHoldsNothingBack) {
  const kube::Ref plans = {kube::kCrdKind, "", "installplans.operators.coreos.com"};
  ASSERT_OK(DeleteObject(plans));
  ASSERT_TRUE(AwaitGone(plans));
  Restart("status", "--olm-v0-objects=off");
  const kube::Ref subscription = MakeSubscription("forced", "forced");
  absl::SleepFor(absl::Milliseconds(500));
  EXPECT_EQ(OperatorsOf(GetObject(subscription)), "");
  Make("apps/v1", "Deployment", "olm-operator", kPods, "kube-public");
  Restart("status", "--olm-v0-objects=on");
  EXPECT_TRUE(AwaitListed("forced.default", subscription));
  Restart("status");
  InstallOlmV0Crds();
}

using NoCsvKindTest = ClusterTest;

TEST_F(NoCsvKindTest, AdoptionNeverStartsAndTheServiceIsReady) {
  // The watcher takes a moment to notice that an earlier test removed the kind.
  const mirror::Mirror kind(ChannelTo("watcher"),
                            {.gvk = {"operators.coreos.com", "v1alpha1", "ClusterServiceVersion"},
                             .field_selector = "metadata.name=-"});
  ASSERT_TRUE(Eventually([&] { return testing::AssertionResult(kind.state() == mirror::State::kAbsent); }));
  Restart("status");
  EXPECT_THAT(
      GetHttp("status", "/metrics").value().body,
      testing::AllOf(testing::HasSubstr("crd-installer"), testing::Not(testing::HasSubstr("adoption-"))));
  EXPECT_EQ(GetHttp("status", "/readyz").value().code, 200);
  EXPECT_TRUE(AwaitCondition({kube::kCrdKind, "", "operators.operators.coreos.com"}, "Established", "True"));
}

}  // namespace
}  // namespace chandler::test
