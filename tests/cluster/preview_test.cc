#include "libs/common/base/files.h"
#include "tests/cluster/steering.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"

namespace chandler::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class PreviewTest : public ExtensionTest {
 protected:
  static Finished Previewed(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"preview", "--server", AddressOf("resolver")});
    return test::Run(ChandlerCommand(arguments));
  }

  std::string ManifestFile(std::string_view spec) const {
    const std::filesystem::path path = scratch_.path() / "extension.yaml";
    EXPECT_OK(WriteFile(path, fmt::format(R"({{apiVersion: v1, kind: Namespace, metadata: {{name: other}}}}
---
{{apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension, metadata: {{name: {0}}},
  spec: {{source: {{sourceType: Catalog, catalog: {{packageName: {0}}}}}, {1}}}}})",
                                          name, spec)));
    return path;
  }

  SampleBundle WithPassword(const std::string& version, std::string_view password) const {
    SampleBundle bundle = Sample(version);
    bundle.extra_manifests.push_back(fmt::format(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, stringData: {{password: {}}}}}",
        password));
    return bundle;
  }

  TempDir scratch_ = TempDir::Create().value();
};

TEST_F(PreviewTest, ItListsEveryBlockerAtOnceAndChangesNothing) {
  ASSERT_OK(Apply(
      fmt::format(R"({{apiVersion: v1, kind: ServiceAccount, metadata: {{name: installer, namespace: {0}}}}}
---
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: taken, namespace: {0}}}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: {0}-installer}}
rules:
  - {{apiGroups: [""], resources: [configmaps, serviceaccounts, namespaces], verbs: ["*"]}}
  - {{apiGroups: [apps, apiextensions.k8s.io, rbac.authorization.k8s.io, operators.coreos.com], resources: ["*"], verbs: ["*"]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: {0}-installer}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {0}-installer}}
subjects: [{{kind: ServiceAccount, name: installer, namespace: {0}}}])",
                  name)));
  ASSERT_TRUE(Install({Sample("1.0.0")}, "{serviceAccount: {name: installer}}"));
  ASSERT_OK(Annotate(Extension(), "approval", "Manual"));
  SampleBundle next = WithPassword("1.1.0", "x");
  next.with_crd = false;
  next.properties = "{type: olm.package.required, value: {packageName: nowhere, versionRange: '>=1.0.0'}}";
  next.extra_manifests.insert(
      next.extra_manifests.end(),
      {CrdManifest(name, "Widget", CrdVersion("v2", "")),
       "{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}, data: {a: b}}",
       "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}",
       "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: budget}, spec: {maxUnavailable: "
       "1}}"});
  Serve({Sample("1.0.0"), next}, "{schema: olm.deprecations, package: " + name +
                                     ", entries: [{reference: {schema: olm.package}, message: Flawed.}]}");
  ASSERT_TRUE(AwaitCondition(Extension(), "UpgradeAvailable", "True"));
  ASSERT_TRUE(AwaitQuiet());
  const std::vector<kube::Ref> watched = {Extension(),
                                          Deployment(),
                                          ConfigMap(),
                                          Crd(),
                                          Namespaced("v1", "ConfigMap", "taken"),
                                          Namespaced("v1", "Service", "web"),
                                          Set(2)};
  const auto snapshot = [&] {
    json::Array objects;
    std::ranges::transform(watched, std::back_inserter(objects), GetObject);
    return objects;
  };
  const json::Array before = snapshot();

  const Finished shown = Previewed({name});
  EXPECT_EQ(shown.exit_code, 1) << shown.err;
  const size_t blockers = shown.out.find("\nBlockers\n");
  ASSERT_NE(blockers, std::string::npos) << shown.out << shown.err;
  EXPECT_THAT(shown.out.substr(blockers),
              AllOf(HasSubstr("nowhere"), HasSubstr(R"(secrets "login")"), HasSubstr(R"(services "web")"),
                    HasSubstr(R"(poddisruptionbudgets.policy "budget")"),
                    HasSubstr("/taken belongs to someone else"), HasSubstr(Crd().name + " is not safe")));
  EXPECT_THAT(
      shown.out.substr(0, blockers),
      AllOf(HasSubstr("upgrade 1.0.0 to 1.1.0, once approved"), HasSubstr("PackageDeprecated: Flawed."),
            HasSubstr("create Service " + name + "/web"), HasSubstr(R"(data.version: "1.0.0" -> "1.1.0")"),
            HasSubstr("CRD findings"), HasSubstr("not installed")));
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_EQ(snapshot(), before);
}

TEST_F(PreviewTest, ItShowsGainedPermissionsAndKeptDataButNoSecretValue) {
  const SampleBundle old = WithPassword("1.0.0", "first-password");
  SampleBundle next = WithPassword("1.1.0", "second-password");
  next.with_crd = false;
  next.extra_manifests.push_back(fmt::format(
      R"({{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: {0}-view}},
      roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}, subjects: [{{kind: ServiceAccount, name: {0}, namespace: {0}}}]}})",
      name));
  Serve({old, next});
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.0.0}"), "1.0.0"));
  CreateWidget();
  EXPECT_EQ(Previewed({name, "--fail-on", "changes"}).out, name + ": stays at 1.0.0\n");

  const Finished shown = Previewed({name, "--version", "1.1.0", "--full"});
  EXPECT_EQ(shown.exit_code, 0) << shown.out << shown.err;
  EXPECT_THAT(shown.out, AllOf(HasSubstr(R"x(data.password: "(hidden)" -> "(hidden)")x"),
                               HasSubstr(R"(ClusterRole "view": all that it grants)"),
                               HasSubstr("keep CustomResourceDefinition " + Crd().name)));
  const Finished gated = Previewed({name, "--version", "1.1.0", "--fail-on", "permissions", "-ojson"});
  EXPECT_EQ(gated.exit_code, 1);
  for (const char* secret : {"first-password", "second-password", "Zmlyc3Q", "c2Vjb25k"})
    EXPECT_THAT(shown.out + gated.out, testing::Not(HasSubstr(secret)));

  ASSERT_TRUE(AwaitInstalled(Request(), "1.1.0"));
  EXPECT_THAT(
      Previewed({name, "--rollback-to", "1.0.0"}).out,
      AllOf(HasSubstr("roll back 1.1.0 to 1.0.0"), HasSubstr("delete ClusterRoleBinding " + name + "-view")));
}

TEST_F(PreviewTest, AManifestIsJudgedAsIfItWereApplied) {
  Serve({Sample("1.0.0")});
  const Finished fresh = Previewed({"-f", ManifestFile("namespace: " + name)});
  EXPECT_EQ(fresh.exit_code, 0) << fresh.out << fresh.err;
  EXPECT_THAT(fresh.out, AllOf(HasSubstr("install 1.0.0"), HasSubstr("create Deployment"),
                               HasSubstr("widgets." + name + ".example.com: get, list, watch")));
  EXPECT_EQ(UidOf(Extension()), "absent");
  EXPECT_THAT(Previewed({"-f", ManifestFile("namespace: missing")}).out,
              HasSubstr(R"(namespace "missing" does not exist)"));
  const Finished typo = Previewed({"-f", ManifestFile("namespace: a, confg: {}")});
  EXPECT_EQ(typo.exit_code, 2);
  EXPECT_THAT(typo.err, HasSubstr("spec.confg"));
  EXPECT_THAT(Previewed({name}).err, HasSubstr("not found"));

  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  const std::string config =
      ", config: {configType: Inline, inline: {deploymentConfig: {nodeSelector: {disk: ssd}}}}";
  EXPECT_THAT(Previewed({"-f", ManifestFile("namespace: " + name + config)}).out,
              AllOf(HasSubstr("reconfigure 1.0.0"),
                    HasSubstr(R"(spec.template.spec.nodeSelector: (none) -> {"disk":"ssd"})")));
}

}  // namespace
}  // namespace chandler::test
