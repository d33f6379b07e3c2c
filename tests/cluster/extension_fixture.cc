#include "tests/cluster/extension_fixture.h"

#include <thread>

#include <absl/strings/ascii.h>

#include "libs/common/base/digest.h"
#include "libs/common/base/files.h"

namespace chandler::test {
namespace {

void MergeInto(json::Object& object, std::string_view yaml) {
  const json::Value additions = Yaml(yaml);
  for (const auto& member : json::Members(additions)) object[member.key()] = member.value();
}

json::Value Labelled(const kube::Ref& ref, const std::string& test) {
  return Yaml(fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: {}, labels: {{test: {}}}}}}}",
                          ref.gvk.ApiVersion(), ref.gvk.kind, ref.name, test));
}

}  // namespace

SampleBundle Customised(SampleBundle bundle, std::string_view csv_spec, const TextMap& files) {
  const TempDir folder = TempDir::Create().value();
  WriteBundle(bundle, folder.path());
  json::Value csv = Yaml(ReadFile(folder.path() / "manifests/csv.yaml").value());
  MergeInto(json::Edit(csv, "spec"), csv_spec);
  EXPECT_OK(WriteFile(folder.path() / "manifests/csv.yaml", json::Serialize(csv)));
  for (const auto& [path, content] : files) EXPECT_OK(WriteFile(folder.path() / path, content));
  bundle.image = PushFolder("bundle", folder.path(), fmt::format("bundles/{}:latest", bundle.package));
  return bundle;
}

SampleBundle NeverReady(SampleBundle bundle) {
  bundle.container_image = "example.invalid/never-ready:1";
  return bundle;
}

SampleBundle Enlarged(SampleBundle bundle, int megabytes) {
  for (int i = 0; i < megabytes; ++i) {
    bundle.extra_manifests.push_back(
        fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: part-{}}}, data: {{text: {}}}}}", i,
                    std::string(1'000'000, 'x')));
  }
  return bundle;
}

std::string CrdManifest(std::string_view package, std::string_view kind, std::string_view versions) {
  return fmt::format(R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {1}s.{0}.example.com}}
spec: {{group: {0}.example.com, scope: Namespaced, names: {{kind: {2}, plural: {1}s}}, versions: [{3}]}})",
                     package, absl::AsciiStrToLower(ToAbsl(kind)), kind, versions);
}

std::string CrdVersion(std::string_view version, std::string_view properties, bool storage, bool served) {
  return fmt::format(
      "{{name: {}, served: {}, storage: {}, schema: {{openAPIV3Schema: {{type: object, properties: "
      "{{{}}}}}}}}}",
      version, served, storage, properties);
}

absl::Status ApplyStandInCrd(const kube::Gvk& gvk, bool namespaced) {
  return Apply(fmt::format(R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {1}s.{0}, labels: {{stand-in: "true"}}}}
spec:
  group: {0}
  scope: {4}
  names: {{kind: {2}, plural: {1}s}}
  versions:
    - {{name: {3}, served: true, storage: true, subresources: {{status: {{}}}},
       schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}})",
                           gvk.group, absl::AsciiStrToLower(gvk.kind), gvk.kind, gvk.version,
                           namespaced ? "Namespaced" : "Cluster"));
}

void ExtensionTest::SetUp() {
  ClusterTest::SetUp();
  static int count = 0;
  name = fmt::format("t{}-{}", ++count,
                     Sha256Hex(testing::UnitTest::GetInstance()->current_test_info()->name()).substr(0, 4));
  ASSERT_OK(Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}"));
}

void ExtensionTest::TearDown() {
  const std::string ours = "test=" + name;
  for (const kube::Query& query : {kube::Query{Extension().gvk, "", ours},
                                   {Set(1).gvk, "", ours},
                                   {CatalogRef("").gvk, "", ours},
                                   {kube::kCrdKind, "", "stand-in"}}) {
    const json::Array objects = ListObjects(query);
    for (const json::Value& object : objects) EXPECT_OK(DeleteObject(RefOf(object)));
    for (const json::Value& object : objects) EXPECT_TRUE(AwaitGone(RefOf(object)));
  }
  ClusterTest::TearDown();
}

SampleBundle ExtensionTest::Sample(std::string version) const {
  return {
      .package = name,
      .version = version,
      .container_image = "example.invalid/operator:" + version,
      .extra_manifests = {fmt::format(
          "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}, data: {{version: '{}', mode: safe}}}}",
          name, version)}};
}

kube::Ref ExtensionTest::ServeImage(const std::string& catalog_name, const std::string& image,
                                    std::string_view spec) {
  json::Value catalog = Labelled(CatalogRef(catalog_name), name);
  json::Edit(catalog, "spec.source")["type"] = "Image";
  json::Edit(catalog, "spec.source.image")["ref"] = image;
  MergeInto(json::Edit(catalog, "spec"), spec);
  EXPECT_OK(ApplyObject(catalog));
  return CatalogRef(catalog_name);
}

void ExtensionTest::Serve(const std::vector<SampleBundle>& bundles, std::string_view extra_blobs) {
  static int count = 0;
  const kube::Ref catalog =
      ServeImage(name, PushCatalog(fmt::format("{}-{}", name, ++count), bundles, extra_blobs));
  EXPECT_TRUE(AwaitCondition(catalog, "Progressing", "True Succeeded"));
}

kube::Ref ExtensionTest::RequestAs(const std::string& extension_name, std::string_view source,
                                   std::string_view spec) {
  json::Value extension = Labelled(ExtensionRef(extension_name), name);
  json::Edit(extension, "spec")["namespace"] = name;
  json::Edit(extension, "spec.source")["sourceType"] = "Catalog";
  json::Edit(extension, "spec.source.catalog")["packageName"] = extension_name;
  json::Edit(extension, "spec.source.catalog.selector.matchLabels")["test"] = name;
  MergeInto(json::Edit(extension, "spec.source.catalog"), source);
  MergeInto(json::Edit(extension, "spec"), spec);
  EXPECT_OK(ApplyObject(extension));
  return ExtensionRef(extension_name);
}

testing::AssertionResult ExtensionTest::Install(const std::vector<SampleBundle>& bundles,
                                                std::string_view spec) {
  Serve(bundles);
  return AwaitInstalled(Request("{}", spec), bundles.back().version);
}

kube::Ref ExtensionTest::Set(int number) const {
  return {{"olm.operatorframework.io", "v1", "ClusterObjectSet"}, "", fmt::format("{}-{}", name, number)};
}

kube::Ref ExtensionTest::Namespaced(std::string_view api_version, std::string_view kind,
                                    const std::string& object_name) const {
  return {kube::Gvk::Of(api_version, kind), name, object_name.empty() ? name : object_name};
}

kube::Ref ExtensionTest::CreateWidget(std::string_view metadata) {
  json::Value widget = Yaml(fmt::format(
      "{{apiVersion: {0}.example.com/v1, kind: Widget, metadata: {{name: mine, namespace: {0}}}}}", name));
  MergeInto(json::Edit(widget, "metadata"), metadata);
  EXPECT_OK(ApplyObject(widget));
  return RefOf(widget);
}

testing::AssertionResult AwaitInstalled(const kube::Ref& extension, std::string_view version) {
  return Await(extension, [&](const json::Value& object) {
    const json::Array& all = json::Items(object, "status.conditions");
    return json::Text(object, "status.install.bundle.version") == version &&
           ConditionOf(object, "Installed").starts_with("True") &&
           ConditionOf(object, "Progressing").starts_with("True Succeeded") &&
           json::Integer(all.front(), "observedGeneration") == json::Integer(object, "metadata.generation");
  });
}

testing::AssertionResult AwaitPresent(const kube::Ref& ref) {
  return Await(ref, [](const json::Value& object) { return !object.is_null(); });
}

testing::AssertionResult AwaitEvent(const kube::Ref& subject, std::string_view reason,
                                    std::string_view part) {
  return Eventually([&] {
    const json::Array events = ListObjects({.gvk = {"", "v1", "Event"},
                                            .ns = "default",
                                            .field_selector = "involvedObject.name=" + subject.name});
    for (const json::Value& event : events) {
      if (json::Text(event, "reason") == reason &&
          json::Text(event, "message").find(part) != std::string_view::npos)
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << json::Serialize(events);
  });
}

testing::AssertionResult AwaitQuiet(int seconds) {
  return Eventually([seconds] {
    const AuditMark mark;
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
    const std::vector<std::string> work = mark.Work();
    return work.empty() ? testing::AssertionSuccess()
                        : testing::AssertionFailure() << testing::PrintToString(work);
  });
}

std::vector<std::string> OwnedObjects(const std::string& extension_name) {
  const std::string rbac = "rbac.authorization.k8s.io";
  std::vector<std::string> found;
  for (const kube::Gvk& gvk : {kube::kCrdKind,
                               kube::kSecretKind,
                               {"", "v1", "ConfigMap"},
                               {"", "v1", "Service"},
                               {"", "v1", "ServiceAccount"},
                               {"apps", "v1", "Deployment"},
                               {rbac, "v1", "Role"},
                               {rbac, "v1", "RoleBinding"},
                               {rbac, "v1", "ClusterRole"},
                               {rbac, "v1", "ClusterRoleBinding"},
                               {"olm.operatorframework.io", "v1", "ClusterObjectSet"},
                               {"olm.operatorframework.io", "v1", "ClusterObjectDeployment"}}) {
    for (const json::Value& object : ListObjects(
             {.gvk = gvk, .label_selector = "olm.operatorframework.io/owner-name=" + extension_name})) {
      found.push_back(fmt::format("{} {}", gvk.kind, json::Text(object, "metadata.name")));
    }
  }
  std::ranges::sort(found);
  return found;
}

std::string UidOf(const kube::Ref& ref) {
  const std::string uid(json::Text(GetObject(ref), "metadata.uid"));
  return uid.empty() ? "absent" : uid;
}

absl::Status DeleteWith(const kube::Ref& ref, std::string_view policy) {
  kube::Call call = kube::Delete(ref, UidOf(ref));
  call.body = json::Serialize(json::Object{{"propagationPolicy", policy}});
  return Admin().Send(std::move(call)).status();
}

absl::Status CreateAccount(const std::string& ns, const std::string& account) {
  return Apply(fmt::format("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {}, namespace: {}}}}}",
                           account, ns));
}

absl::Status GrantEverything(const std::string& ns, const std::string& account) {
  return Apply(fmt::format(R"(apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: {0}-{1}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}
subjects: [{{kind: ServiceAccount, name: {1}, namespace: {0}}}])",
                           ns, account));
}

}  // namespace chandler::test
