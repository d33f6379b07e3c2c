#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

class ConfigTest : public ExtensionTest {
 protected:
  void ServeWithMode(std::string_view mode) {
    Serve({Customised(Sample("1.0.0"),
                      fmt::format("{{installModes: [{{type: {}, supported: true}}]}}", mode))});
  }

  kube::Ref Configure(const std::string& config) {
    return Request("{}", "{config: {configType: Inline, inline: " + config + "}}");
  }

  static testing::AssertionResult IsRefused(const kube::Ref& extension, std::string_view detail) {
    return AwaitCondition(extension, "Progressing", "False InvalidConfiguration", detail);
  }

  std::string Target() const {
    return std::string(
        Lookup(json::TextMembers(GetObject(Deployment()), "spec.template.metadata.annotations"),
               "olm.targetNamespaces"));
  }
};

TEST_F(ConfigTest, ASingleNamespaceBundleNeedsAValidNamespaceToWatch) {
  ServeWithMode("SingleNamespace");
  EXPECT_TRUE(IsRefused(Request(), R"(required field "watchNamespace" is missing)"));
  EXPECT_TRUE(
      IsRefused(Configure("{watchNamespace: default-}"), R"(field "watchNamespace" must match pattern)"));
  ASSERT_TRUE(AwaitInstalled(Configure("{watchNamespace: default}"), "1.0.0"));
  EXPECT_EQ(Target(), "default");
}

TEST_F(ConfigTest, AnOwnNamespaceBundleWatchesOnlyItsOwn) {
  ServeWithMode("OwnNamespace");
  EXPECT_TRUE(IsRefused(Request(), R"(required field "watchNamespace" is missing)"));
  EXPECT_TRUE(IsRefused(Configure("{watchNamespace: default}"),
                        R"(invalid value "default": must be )" + Quote(name)));
  ASSERT_TRUE(AwaitInstalled(Configure("{watchNamespace: " + name + "}"), "1.0.0"));
  EXPECT_EQ(Target(), name);
}

TEST_F(ConfigTest, AChangeRollsOutWithoutACatalogAndABadOneLeavesTheInstallAlone) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  ASSERT_OK(DeleteObject(CatalogRef(name)));
  EXPECT_TRUE(IsRefused(Configure("{watchNamespace: default}"), R"(unknown field "watchNamespace")"));
  EXPECT_THAT(ConditionOf(GetObject(Extension()), "Installed"), testing::StartsWith("True"));
  ASSERT_TRUE(AwaitInstalled(Configure("{deploymentConfig: {nodeSelector: {disk: ssd}}}"), "1.0.0"));
  EXPECT_EQ(json::Text(GetObject(Deployment()), "spec.template.spec.nodeSelector.disk"), "ssd");
  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  EXPECT_TRUE(json::At(GetObject(Deployment()), "spec.template.spec.nodeSelector").is_null());
}

// Administrators delegate extensions through admission policies, which rely on the API's field paths.
TEST_F(ConfigTest, AdmissionPoliciesCanConstrainWhatADelegateRequests) {
  Serve({Sample("1.0.0")});
  ASSERT_OK(Apply(fmt::format(R"yaml(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {0}}}
spec:
  matchConstraints:
    objectSelector: {{matchLabels: {{delegated: {0}}}}}
    resourceRules: [{{apiGroups: [olm.operatorframework.io], apiVersions: [v1], operations: [CREATE], resources: [clusterextensions]}}]
  validations:
    - {{message: wrong package, expression: "object.spec.source.catalog.packageName == '{0}'"}}
    - {{message: wrong namespace, expression: "object.spec.namespace.startsWith('{0}')"}}
    - {{message: wrong catalog, expression: "object.spec.source.catalog.?selector.matchLabels.test.orValue('') == '{0}'"}}
    - {{message: no self-certifying, expression: "object.spec.source.catalog.upgradeConstraintPolicy != 'SelfCertified'"}}
    - {{message: keep CRDs safe, expression: "object.spec.?install.preflight.crdUpgradeSafety.enforcement.orValue('') != 'None'"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {0}}}
spec: {{policyName: {0}, validationActions: [Deny]}})yaml",
                              name)));
  const json::Value allowed =
      Yaml(fmt::format(R"({{apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension,
      metadata: {{name: {0}, labels: {{test: {0}, delegated: {0}}}}},
      spec: {{namespace: {0}, source: {{sourceType: Catalog, catalog: {{packageName: {0}, selector: {{matchLabels: {{test: {0}}}}}}}}}}}}})",
                       name));
  struct Case {
    std::string parent, field, value, refusal;
  };
  const std::vector<Case> cases = {
      {"spec.source.catalog", "packageName", "other", "wrong package"},
      {"spec", "namespace", "default", "wrong namespace"},
      {"spec.source.catalog.selector.matchLabels", "test", "other", "wrong catalog"},
      {"spec.source.catalog", "upgradeConstraintPolicy", "SelfCertified", "no self-certifying"},
      {"spec.install.preflight.crdUpgradeSafety", "enforcement", "None", "keep CRDs safe"}};
  for (const Case& c : cases) {
    json::Value extension = allowed;
    json::Edit(extension, c.parent)[c.field] = c.value;
    kube::Call call = kube::Create(Extension(), json::Serialize(extension));
    call.query["dryRun"] = "All";  // The policy takes a moment to come into force.
    EXPECT_TRUE(Eventually([&] {
      const absl::Status answer = Admin().Send(call).status();
      return testing::AssertionResult(Message(answer).ends_with(c.refusal)) << answer;
    }));
  }
  ASSERT_OK(ApplyObject(allowed));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
}

}  // namespace
}  // namespace chandler::test
