#include <absl/strings/str_replace.h>

#include "libs/common/base/files.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/support/base/paths.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

using InstallTest = ExtensionTest;

TEST_F(InstallTest, InstallsTheBundleAsOneRevisionHeldInSecrets) {
  SampleBundle bundle = Sample("1.2.0");
  bundle.extra_manifests.emplace_back(
      "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: fence}, spec: {podSelector: "
      "{}}}");
  ASSERT_TRUE(Install({Customised(
      bundle, "{}",
      {{"metadata/properties.yaml", "properties: [{type: olm.test-property, value: some-value}]"}})}));
  CreateWidget();  // Installed means usable at once.
  EXPECT_NE(UidOf(Namespaced("networking.k8s.io/v1", "NetworkPolicy", "fence")), "absent");
  const json::Value extension = GetObject(Extension());
  EXPECT_EQ(json::Text(extension, "status.install.bundle.name"), name + ".v1.2.0");
  EXPECT_THAT(ConditionOf(extension, "Available"), testing::StartsWith("True ProbesSucceeded"));
  EXPECT_EQ(ConditionOf(extension, "Deprecated"), "False NotDeprecated: not deprecated");
  EXPECT_EQ(json::Text(GetObject(ConfigMap()), "data.version"), "1.2.0");
  EXPECT_TRUE(AwaitEvent(Extension(), "Installed", name + ".v1.2.0"));

  const json::Value deployment = GetObject(Deployment());
  EXPECT_TRUE(json::Items(deployment, "metadata.ownerReferences").empty());
  EXPECT_EQ(Lookup(json::TextMembers(deployment, "metadata.labels"), "chandler.dev/owner-uid"),
            UidOf(Extension()));

  const json::Value set = GetObject(Set(1));
  const TextMap labels = json::TextMembers(set, "metadata.labels");
  EXPECT_EQ(Lookup(labels, "olm.operatorframework.io/owner-kind"), "ClusterExtension");
  EXPECT_EQ(Lookup(labels, "olm.operatorframework.io/owner-name"), name);
  EXPECT_EQ(Lookup(json::TextMembers(set, "metadata.annotations"), "olm.properties"),
            R"([{"type":"olm.test-property","value":"some-value"}])");
  std::vector<std::string> phases;
  for (const json::Value& phase : json::Items(set, "spec.phases")) {
    phases.emplace_back(json::Text(phase, "name"));
    for (const json::Value& entry : json::Items(phase, "objects")) {
      const kube::Ref secret = {kube::kSecretKind, "olmv1-system",
                                std::string(json::Text(entry, "ref.name"))};
      EXPECT_TRUE(Await(secret, [&](const json::Value& object) {
        return json::Flag(object, "immutable") &&
               json::Text(object, "type") == "olm.operatorframework.io/object-data" &&
               Lookup(json::TextMembers(object, "metadata.labels"),
                      "olm.operatorframework.io/revision-name") == Set(1).name &&
               json::Text(json::Items(object, "metadata.ownerReferences").at(0), "name") == Set(1).name;
      }));
    }
  }
  EXPECT_THAT(phases,
              testing::ElementsAre("policies", "identity", "configuration", "crds", "roles", "bindings",
                                   "condition", "condition-role", "condition-binding", "deploy"));
}

TEST_F(InstallTest, IsNotInstalledUntilTheWorkloadIsAvailable) {
  Serve({NeverReady(Sample("1.0.0"))});
  ASSERT_TRUE(AwaitCondition(Request(), "Available", "False ProbeFailure", "Object Deployment.apps/v1"));
  EXPECT_EQ(ConditionOf(GetObject(Extension()), "Installed"), "False Absent: No bundle installed");
  EXPECT_EQ(ConditionOf(GetObject(Extension()), "Progressing"),
            "True RollingOut: Revision 1.0.0 is rolling out.");
}

TEST_F(InstallTest, FaultsNameTheirCauseAndHoldUpNobodyElse) {
  const StalledPort stalled;
  const auto variant = [&](const std::string& suffix, std::string image) {
    return SampleBundle{.package = name + suffix, .version = "1.0.0", .image = std::move(image)};
  };
  const std::string closed = fmt::format("127.0.0.1:{}", FreeLoopbackPort());
  SampleBundle malformed = variant("-malformed", "");
  malformed.extra_manifests = {"kind: [unclosed"};
  std::vector<SampleBundle> bundles = {
      Sample("1.0.0"), malformed, variant("-closed", closed + "/a/b:1"), variant("-short", "b:1"),
      variant("-corrupt",
              ClusterPusher().Push(
                  "corrupt:1", {.layers = {Tar({{"manifests/a", std::string(9000, 'a')}}).substr(0, 40)}}))};
  // More than the extension controller has workers.
  for (int i = 0; i < 12; ++i)
    bundles.push_back(variant(fmt::format("-stalled{}", i), stalled.host() + "/a/b:1"));
  Serve(bundles);
  const kube::Ref catalog = ServeImage(name + "-down", closed + "/a/catalog:1", "{priority: -1}");
  for (const SampleBundle& bundle : std::span(bundles).subspan(1)) RequestAs(bundle.package, "{}");
  const kube::Ref typo = RequestAs(
      name + "-typo",
      fmt::format(
          "{{packageName: {0}x, selector: {{matchLabels: {{olm.operatorframework.io/metadata.name: {0}}}}}}}",
          name));

  EXPECT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  EXPECT_TRUE(AwaitCondition(typo, "Progressing", "True Retrying",
                             fmt::format("no bundles found for package \"{}x\"", name)));
  EXPECT_THAT(ConditionOf(GetObject(typo), "Progressing"), testing::HasSubstr("did you mean " + name + "?"));
  EXPECT_EQ(ConditionOf(GetObject(typo), "Installed"), "False Failed: No bundle installed");
  EXPECT_TRUE(AwaitCondition(ExtensionRef(name + "-closed"), "Progressing", "True Retrying", closed));
  EXPECT_TRUE(AwaitCondition(ExtensionRef(name + "-malformed"), "Progressing", "True Retrying",
                             "manifests/extra-0.yaml"));
  EXPECT_TRUE(AwaitCondition(ExtensionRef(name + "-corrupt"), "Progressing", "True Retrying",
                             "error applying image"));
  EXPECT_TRUE(AwaitCondition(ExtensionRef(name + "-short"), "Progressing", "False Blocked",
                             "error parsing image reference"));
  EXPECT_TRUE(AwaitCondition(ExtensionRef(name + "-stalled0"), "Progressing", "True", stalled.host()));
  EXPECT_TRUE(AwaitCondition(catalog, "Progressing", "True Retrying", closed));
  EXPECT_TRUE(AwaitCondition(catalog, "Serving", "False Unavailable"));
  EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Available", "True"));
  EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Progressing", "False"));
}

TEST_F(InstallTest, WaitsForItsNamespace) {
  Serve({Sample("1.0.0")});
  const kube::Ref extension = Request("{}", "{namespace: " + name + "-late}");
  ASSERT_TRUE(AwaitCondition(extension, "Progressing", "True Retrying",
                             fmt::format("namespaces \"{}-late\" not found", name)));
  ASSERT_OK(Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "-late}}"));
  EXPECT_TRUE(AwaitInstalled(extension, "1.0.0"));
}

TEST_F(InstallTest, RefusesSomeoneElsesObjectUntilItIsGone) {
  ASSERT_OK(
      Apply(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {0}, namespace: {0}}}, data: "
                        "{{version: theirs}}}}",
                        name)));
  Serve({Sample("1.0.0")});
  ASSERT_TRUE(AwaitCondition(Request(), "Progressing", "True Retrying",
                             "revision object collisions in phase 1\nObject ConfigMap.v1"));
  EXPECT_THAT(ConditionOf(GetObject(Extension()), "Installed"), testing::StartsWith("False Failed"));
  EXPECT_EQ(json::Text(GetObject(ConfigMap()), "data.version"), "theirs");
  ASSERT_OK(DeleteObject(ConfigMap()));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
}

TEST_F(InstallTest, RealOperatorsUpgradeAndTheirCustomResourcesOutliveThem) {
  SKIP_WITHOUT_SHARED();
  struct Case {
    std::string package, from, to, resource;
  };
  const std::vector<Case> cases = {
      {"ack-s3-controller", "1.9.0", "1.10.0",
       "{apiVersion: s3.services.k8s.aws/v1alpha1, kind: Bucket, spec: {name: photos}}"},
      {"authorino-operator", "0.15.1", "0.16.0",
       "{apiVersion: operator.authorino.kuadrant.io/v1beta1, kind: Authorino, spec: {listener: {tls: "
       "{enabled: false}}, oidcServer: {tls: {enabled: false}}}}"}};
  std::vector<TarEntry> files = FolderEntries(SharedPath("corpus/catalogs/community-wide"), "configs");
  for (TarEntry& file : files)
    absl::StrReplaceAll({{"registry.example.com", ClusterEnv("CHANDLER_REGISTRY")}}, &file.content);
  const kube::Ref catalog = ServeImage(
      name,
      ClusterPusher().Push("community/catalog:wide",
                           {.layers = {Tar(files)}, .labels = {{std::string(kCatalogLabel), "/configs"}}}));
  ASSERT_TRUE(AwaitCondition(catalog, "Serving", "True Available"));

  for (const Case& c : cases) {
    SCOPED_TRACE(c.package);
    for (const std::string& version : {c.from, c.to}) {
      PushFolder("bundle", SharedPath(fmt::format("corpus/bundles/{}/{}", c.package, version)),
                 fmt::format("community/{}:v{}", c.package, version));
    }
    const kube::Ref extension = RequestAs(c.package, "{version: " + c.from + "}");
    ASSERT_TRUE(AwaitInstalled(extension, c.from));
    json::Value resource = Yaml(c.resource);
    json::Edit(resource, "metadata") = {{"name", "mine"}, {"namespace", name}};
    ASSERT_OK(ApplyObject(resource));
    const json::Value created = GetObject(RefOf(resource));

    ASSERT_TRUE(AwaitInstalled(RequestAs(c.package, "{version: " + c.to + "}"), c.to));
    const json::Array deployments =
        ListObjects({{"apps", "v1", "Deployment"}, name, "olm.operatorframework.io/owner-name=" + c.package});
    ASSERT_EQ(deployments.size(), 1);
    EXPECT_EQ(Lookup(json::TextMembers(deployments[0], "metadata.annotations"),
                     "olm.operatorframework.io/bundle-version"),
              c.to);
    EXPECT_EQ(UidOf(RefOf(resource)), json::Text(created, "metadata.uid"));
    EXPECT_TRUE(AwaitQuiet());

    ASSERT_OK(DeleteObject(extension));
    ASSERT_TRUE(AwaitGone(extension));
    EXPECT_EQ(UidOf(RefOf(deployments[0])), "absent");
    const json::Value survivor = GetObject(RefOf(resource));
    EXPECT_EQ(json::At(survivor, "metadata.uid"), json::At(created, "metadata.uid"));
    EXPECT_EQ(json::At(survivor, "spec"), json::At(created, "spec"));
  }
  EXPECT_EQ(UidOf({kube::kCrdKind, "", "authconfigs.authorino.kuadrant.io"}), "absent")
      << "it had no instances";
}

}  // namespace
}  // namespace chandler::test
