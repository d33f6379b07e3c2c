#include "tests/unit/bundle/sample.h"

namespace chandler::bundle {
namespace {

// With a validating webhook for each set of further fields.
Sample Hooked(const std::vector<std::string>& webhooks, std::string_view deployment = "app") {
  const std::string start =
      fmt::format("{{type: ValidatingAdmissionWebhook, deploymentName: {}, ", deployment);
  return Sample()
      .Deploy(deployment)
      .Set("spec.webhookdefinitions", fmt::format("[{}{}}}]", start, fmt::join(webhooks, "}, " + start)));
}

TEST(RenderTest, RoleNamesHashThePermissionAfterPromotion) {
  const Sample sample = Sample()
                            .Modes({"AllNamespaces", "SingleNamespace"})
                            .Set("metadata.name", "demo-operator.v1.0.0")
                            .Set("spec.install.spec.permissions",
                                 "[{rules: [{resources: [pods], resourceNames: [], apiGroups: [''], verbs: "
                                 "[get]}], serviceAccountName: demo}]");
  EXPECT_EQ(json::Text(sample.Object("Role", "watchNamespace: away"), "metadata.name"),
            "demo-operator.v1.0-24omoou4pke5euykrcldtznxd0c5kwcwi5p9omfnhfme");
  EXPECT_EQ(json::Text(sample.Object("ClusterRole"), "metadata.name"),
            "demo-operator.v1.0-2qvji9x5mhlnjrspbel3fu4z8iak5eyjcswih0370opn");
}

TEST(RenderTest, AnAutoscalerLandsInTheInstallNamespace) {
  const Sample sample = Sample().Add(
      "manifests/a", "{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: a}}");
  EXPECT_EQ(json::Text(sample.Object("VerticalPodAutoscaler"), "metadata.namespace"), "home");
}

TEST(RenderTest, LongNamesStillGiveAValidServiceAndCertificate) {
  const Sample sample = Hooked({"generateName: hook-"}, std::string(56, 'd'));
  EXPECT_EQ(json::Text(sample.Object("Service"), "metadata.name"), std::string(55, 'd') + "-service");
  EXPECT_FALSE(json::Members(sample.Object("Certificate"), "spec").contains("commonName"));
  EXPECT_EQ(json::Text(sample.Object("ValidatingWebhookConfiguration"), "metadata.name"), "hook");
}

TEST(RenderTest, InitContainersLoseTheMountsOfReplacedVolumes) {
  const Sample sample = Hooked({"generateName: hook"}).Deploy("app", R"({volumes: [{name: own}, {name: data}],
    containers: [{volumeMounts: [{name: own, mountPath: /apiserver.local.config/certificates}]}],
    initContainers: [{volumeMounts: [{name: own}, {name: data}]}]})");
  EXPECT_JSON(json::At(sample.Object("Deployment"), "spec.template.spec.initContainers"),
              "[{volumeMounts: [{name: data}]}]");
}

TEST(RenderTest, InconsistentBundlesAreRefused) {
  const std::string converter =
      "{type: ConversionWebhook, deploymentName: app, conversionCRDs: [c], generateName: ";
  const std::string webhooks =
      "{type: MutatingAdmissionWebhook, generateName: a, deploymentName: a.b}, {type: "
      "MutatingAdmissionWebhook, generateName: b, deploymentName: a-b}";
  const std::string crd =
      "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: c}, spec: "
      "{preserveUnknownFields: true}}";
  const std::vector<std::pair<Sample, std::string>> cases = {
      {Sample().Add("manifests/a", "{apiVersion: serving.test/v1, kind: Service, metadata: {name: a}}"),
       R"(unsupported resource "a" with kind "Service" in apiVersion "serving.test/v1")"},
      {Sample().Add("manifests/a", "{apiVersion: v1, kind: Secret}"), R"(kind "Secret" has no name)"},
      {Sample().Deploy(R"("A\nB")").Add("metadata/annotations.yaml", ""),
       "alphanumeric character\npackage name is empty"},
      {Sample().Deploy(R"("A\nB")"), R"(deployment name 'A\nB')"},
      {Sample().Add("manifests/a", crd).Add("manifests/b", crd), "duplicate custom resource definition 'c'"},
      {Hooked({"generateName: a", "generateName: a-"}), "duplicate webhook 'a-' of type"},
      {Hooked({"generateName: a--"}), "has invalid name 'a--'"},
      {Hooked({"generateName: a, rules: [{apiGroups: [admissionregistration.k8s.io], resources: ['*/*']}]"}),
       R"(cannot reference resource "*/*")"},
      {Hooked({"generateName: a", "generateName: b, containerPort: 443, targetPort: https"}),
       R"(port 443 to two target ports, 443 and "https")"},
      {Sample().Set("spec.webhookdefinitions", fmt::format("[{0}b}}, {0}a}}]", converter)),
       "conversion webhooks [a,b] reference same custom resource definition 'c'\nconversion webhook 'a' "
       "references custom resource definition 'c' not owned bundle"},
      {Sample()
           .Set("spec.webhookdefinitions", "[" + converter + "a}]")
           .Set("spec.customresourcedefinitions.owned", "[{name: c}]")
           .Add("manifests/a", crd),
       "must have .spec.preserveUnknownFields set to false"},
      {Sample()
           .Set("spec.install.spec.deployments", "[{name: a.b}, {name: a-b}]")
           .Set("spec.webhookdefinitions", "[" + webhooks + "]"),
       "both need a webhook Service named 'a-b-service'"},
      {Sample().Deploy("app", fmt::format("{{containers: [{}]}}",
                                          fmt::join(std::vector<std::string>(70'000, "{}"), ",\n"))),
       "come to more than"},
  };
  for (const auto& [sample, want] : cases) {
    const absl::Status status = sample.Rendered().status();
    EXPECT_THAT(status, FailsWith(want));
    EXPECT_TRUE(absl::IsFailedPrecondition(status)) << status;
  }
}

TEST(ConfigTest, InstallModesDecideWhichNamespacesMayBeWatched) {
  // For no watchNamespace, the install namespace and another: whether it is accepted.
  const std::vector<std::pair<Sample, std::string>> cases = {
      {Sample().Modes({"AllNamespaces", "MultiNamespace"}), "ynn"},
      {Sample().Modes({"AllNamespaces", "SingleNamespace", "OwnNamespace"}), "yyy"},
      {Sample().Modes({"AllNamespaces", "SingleNamespace"}), "yny"},
      {Sample().Modes({"AllNamespaces", "OwnNamespace"}), "yyn"},
      {Sample().Modes({"SingleNamespace", "OwnNamespace"}), "nyy"},
      {Sample().Modes({"SingleNamespace"}), "nny"},
      {Sample().Modes({"OwnNamespace"}), "nyn"},
  };
  for (const auto& [sample, want] : cases) {
    std::string got;
    for (const std::string_view config : {"", "watchNamespace: home", "watchNamespace: away"})
      got += sample.Rendered(config).ok() ? 'y' : 'n';
    EXPECT_EQ(got, want) << json::Serialize(json::At(sample.csv, "spec.installModes"));
  }
}

TEST(ConfigTest, EachMistakeGetsOneLine) {
  const TextMap cases = {
      {"watchNamespace: ''", R"(: field "watchNamespace" must have minimum length of 1 (len=0))"},
      {"watchNamespace: " + std::string(64, 'a'),
       R"(: field "watchNamespace" must have maximum length of 63 (len=64))"},
      {"watchNamespace: 7", R"(: invalid type for field "watchNamespace": got number, want string)"},
      {"watchNamespace: away", "because this operator only supports OwnNamespace install mode"},
      {"deploymentConfig: {env: [{value: a}]}", R"(: required field "name" is missing)"},
      {"deploymentConfig: {env: null}", R"(: required field "deploymentConfig.env" is missing)"},
      {"{b: 1, a: 1, deploymentConfig: {volumes: [{name: v, secret: {secretname: s, optional: 1}}]}}",
       ": multiple errors found:\n  - invalid type for field \"deploymentConfig.volumes.0.secret.optional\": "
       "got number, want boolean"
       "\n  - unknown field \"a\"\n  - unknown field \"b\"\n  - unknown field \"secretname\""},
      {"deploymentConfig: {resources: {limits: {cpu: 1x}}}",
       R"(invalid deploymentConfig: field "deploymentConfig.resources.limits.cpu": "1x" is not a quantity, such as 500m or 2Gi)"},
      {"[]", "got array, want object"},
  };
  for (const auto& [config, want] : cases) {
    const absl::Status status = Sample().Modes({"AllNamespaces", "OwnNamespace"}).Rendered(config).status();
    EXPECT_THAT(std::string(Message(status)), testing::EndsWith(want));
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
  }
}

TEST(ConfigTest, DeploymentConfigMergesByItsRules) {
  const std::string term = "{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}";
  const Sample sample = Sample().Deploy(
      "app",
      fmt::format(R"({{tolerations: [{{key: a}}], nodeSelector: {{a: b}}, initContainers: [{{name: i}}],
    containers: [{{env: [{{name: A, value: a}}, {{name: B}}], resources: {{limits: {{cpu: 1}}}}}}], affinity: {{nodeAffinity: {0}, podAffinity: {0}}}}})",
                  term));
  const json::Value deployment = sample.Object(
      "Deployment",
      R"(deploymentConfig: {tolerations: [{key: a, value: ''}, {key: b}, {key: b}], nodeSelector: {},
    resources: {}, env: [{name: C}, {name: A}], affinity: {podAffinity: {}}})");
  const json::Value& pod = json::At(deployment, "spec.template.spec");
  EXPECT_EQ(json::Items(pod, "tolerations").size(), 2U);
  EXPECT_JSON(json::At(pod, "nodeSelector"), "{}");
  EXPECT_JSON(json::At(pod, "initContainers"), "[{name: i}]");
  EXPECT_JSON(json::At(pod, "containers"), "[{env: [{name: A}, {name: B}, {name: C}], resources: {}}]");
  EXPECT_JSON(json::At(pod, "affinity"), "{nodeAffinity: " + term + "}");
}

}  // namespace
}  // namespace chandler::bundle
