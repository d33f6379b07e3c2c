#include <absl/strings/escaping.h>
#include <rapidcheck/gtest.h>

#include "libs/common/base/files.h"
#include "libs/common/base/gzip.h"
#include "services/resolver/controllers/helm_release.h"
#include "services/resolver/controllers/olm_crds.h"
#include "services/resolver/rollout/handover.h"
#include "services/resolver/rollout/names.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/yaml.h"

namespace chandler::controllers {
namespace {

using test::FailsWith;

using test::Yaml;

std::string PayloadWith(std::string_view manifest) {
  return Gzip(json::Serialize(json::Object{{"manifest", manifest}, {"labels", json::Object{{"a", "b"}}}}));
}

TEST(HelmReleaseTest, ManifestsAreLinesOfJsonOrAYamlStream) {
  const std::string first = R"({"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}})";
  const std::string second = R"({"apiVersion":"v1","kind":"Service","metadata":{"name":"b"}})";
  for (const std::string& manifest :
       {fmt::format("{}\n{}\n", first, second),
        fmt::format("---\n# Source: a\n{}\n---\n---\r\n{}\r\n", first, second)}) {
    const absl::StatusOr<HelmRelease> release = DecodeHelmRelease(PayloadWith(manifest));
    ASSERT_OK(release);
    EXPECT_THAT(release->objects, testing::ElementsAre(Yaml(first), Yaml(second)));
    EXPECT_EQ(Lookup(release->labels, "a"), "b");
  }
}

TEST(HelmReleaseTest, DamageIsNamedWithoutQuotingTheContent) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"hunter2", "damaged gzip"},
      {Gzip("hunter2"), "not a Helm release"},
      {Gzip(R"({"manifest": ["hunter2"]})"), "not a Helm release"},
      {PayloadWith("a: [hunter2"), "neither JSON nor YAML"},
      {PayloadWith("kind: hunter2"), "object 1 of its manifest lacks"},
      {PayloadWith(std::string(5000, ' ')), "larger than 4096 bytes"},
  };
  for (const auto& [payload, error] : cases) {
    EXPECT_THAT(DecodeHelmRelease(payload, 4096), FailsWith(error));
    EXPECT_THAT(DecodeHelmRelease(payload, 4096), testing::Not(FailsWith("hunter2")));
  }
}

TEST(HelmReleaseTest, FurtherChunksAreAFewPlainNames) {
  const auto chunks = [](const std::string& list) {
    return FurtherChunks(json::Object{{"data", json::Object{{"extraChunks", absl::Base64Escape(list)}}}});
  };
  EXPECT_THAT(chunks(R"(["b", "a"])").value(), testing::ElementsAre("b", "a"));
  EXPECT_THAT(chunks("null").value(), testing::IsEmpty());
  for (const std::string& list :
       {std::string("{}"), std::string(R"(["../a"])"), json::Serialize(json::Array(kMaxReleaseChunks, "a"))})
    EXPECT_THAT(chunks(list), FailsWith("extraChunks")) << list;
  EXPECT_THAT(FurtherChunks(json::Object()), FailsWith("has no key extraChunks"));
}

RC_GTEST_PROP(HelmReleaseTest, OnlyAWholePayloadIsRead, (const std::vector<uint16_t>& numbers)) {
  std::string manifest;
  for (const uint16_t number : numbers)
    manifest +=
        fmt::format(R"({{"apiVersion":"v1","kind":"A","metadata":{{"name":"n{}"}}}}{})", number, "\n");
  const std::string payload = PayloadWith(manifest);
  RC_ASSERT(DecodeHelmRelease(payload).value().objects.size() == numbers.size());
  RC_ASSERT(!DecodeHelmRelease(payload.substr(0, *rc::gen::inRange<size_t>(0, payload.size()))).ok());
}

const rollout::Owner kHeir = {"ClusterExtension", "a", "uid"};

TEST(HandoverTest, OnlyWhatOlmInstalledForTheOwnerIsTaken) {
  const TextMap labels = {{rollout::kOwnerKindLabel, kHeir.kind}, {rollout::kOwnerNameLabel, kHeir.name}};
  const auto controlled_by = [&](const char* uid) {
    return kube::Object{.labels = labels, .owners = {{.uid = uid, .controller = true}}};
  };
  const std::vector<std::tuple<std::string, kube::Object, bool>> cases = {
      {"the extension's", controlled_by("uid"), true},
      {"its revision's", controlled_by("set"), true},
      {"another controller's", controlled_by("other"), false},
      {"kept by Helm's policy", {.labels = labels}, true},
      {"handed over already", {.labels = kHeir.Labels()}, true},
      {"a namesake's", {.labels = rollout::Owner{kHeir.kind, kHeir.name, "other"}.Labels()}, false},
      {"nobody's", {}, false},
  };
  for (const auto& [name, live, want] : cases)
    EXPECT_EQ(rollout::IsFromOlm(live, kHeir, {"uid", "set"}), want) << name;
}

constexpr std::string_view kLiveWorkload = R"(
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a
  resourceVersion: "7"
  ownerReferences: [{uid: uid}, {uid: other}]
  managedFields:
    - {manager: kubectl, operation: Update, fieldsV1: {"f:spec": {"f:replicas": {}}}}
    - manager: operator-controller
      operation: Update
      apiVersion: apps/v1
      fieldsV1:
        f:metadata: {"f:ownerReferences": {}}
        f:spec: {"f:containers": {'k:{"name":"main"}': {".": {}, "f:name": {}, "f:image": {}, "f:args": {}}}}
spec:
  replicas: 0
  paused: true
  containers: [{name: injected}, {name: main, image: new, args: [x], tty: true}]
)";

TEST(HandoverTest, AnObjectIsTakenAsOlmLeftItWithOthersChangesUndone) {
  const json::Value declared = Yaml("spec: {replicas: 2, gone: 1, containers: [{name: main, image: old}]}");
  EXPECT_EQ(json::At(rollout::AsOlmLeftIt(Yaml(kLiveWorkload), declared), "spec"),
            Yaml("{replicas: 2, containers: [{name: main, image: new, args: [x]}]}"));
}

TEST(HandoverTest, ThePatchSparesOtherOwnersAndManagersAndIsNeededOnce) {
  json::Value live = Yaml(kLiveWorkload);
  const json::Value patch = rollout::HandoverPatch(live, kHeir, {"uid"});
  EXPECT_EQ(json::Text(patch, "metadata.resourceVersion"), "7");
  EXPECT_EQ(json::At(patch, "metadata.ownerReferences"), Yaml("[{uid: other}]"));
  const json::Array& entries = json::Items(patch, "metadata.managedFields");
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0], json::Items(live, "metadata.managedFields")[0]);
  EXPECT_EQ(json::Text(entries[1], "manager"), rollout::kFieldManager);
  const json::Value before = json::At(rollout::AsOlmLeftIt(live, nullptr), "spec");
  json::Edit(live)["metadata"] = json::At(patch, "metadata");
  EXPECT_TRUE(rollout::HandoverPatch(live, kHeir, {"uid"}).is_null());
  EXPECT_EQ(json::At(rollout::AsOlmLeftIt(live, nullptr), "spec"), before);
}

json::Value CrdWithSpec(std::string_view schema) {
  return Yaml(fmt::format(R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: as.example.com}}
spec:
  group: example.com
  scope: Cluster
  names: {{kind: A, plural: as}}
  versions:
    - {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {}}}}}}}}}
)",
                          schema));
}

TEST(WidenOlmCrdTest, TheResultAdmitsWhatEitherDoes) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"{type: string, maxLength: 9}", "{type: string, maxLength: 5, minLength: 1}",
       "{type: string, maxLength: 9}"},
      {"{type: string, maxLength: 5}", "{type: string, maxLength: 9}", "{type: string, maxLength: 9}"},
      {"{type: string, enum: [a, b]}", "{type: string, enum: [c, a]}", "{type: string, enum: [c, a, b]}"},
      {"{type: string, x-kubernetes-validations: [{rule: r}]}", "{type: string}", "{type: string}"},
      {"{type: string, x-kubernetes-validations: [{rule: r}]}", "{type: string, pattern: p}",
       "{type: string, x-kubernetes-validations: [{rule: r}]}"},
      {"{type: object, required: [a], properties: {a: {type: string}}}",
       "{type: object, required: [b], properties: {b: {type: string}}}",
       "{type: object, properties: {a: {type: string}, b: {type: string}}}"},
  };
  for (const auto& [live, ours, want] : cases)
    EXPECT_EQ(WidenOlmCrd(CrdWithSpec(live), CrdWithSpec(ours)).value(), CrdWithSpec(want)) << live << ours;
  EXPECT_THAT(WidenOlmCrd(CrdWithSpec("{type: string}"), CrdWithSpec("{type: object}")),
              FailsWith("type changed"));
}

TEST(WidenOlmCrdTest, EveryPublishedCrdPassesTheSafetyCheckAndStaysAsWideLater) {
  SKIP_WITHOUT_SHARED();
  int count = 0;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(test::SharedPath("corpus/crds/olm-v1"))) {
    if (file.path().extension() != ".yaml") continue;
    const json::Value live = Yaml(ReadFile(file.path()).value());
    const json::Value ours =
        Yaml(ReadFile(test::SourceDir() / fmt::format("deploy/helm/chandler/definitions/{}.yaml",
                                                      json::Text(live, "spec.names.plural")))
                 .value());
    const absl::StatusOr<json::Value> widened = WidenOlmCrd(live, ours);
    ASSERT_OK(widened) << file.path();
    EXPECT_EQ(WidenOlmCrd(*widened, ours).value(), *widened) << file.path();
    ++count;
  }
  EXPECT_GE(count, 4);
}

}  // namespace
}  // namespace chandler::controllers
