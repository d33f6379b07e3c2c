#include <ranges>
#include <set>

#include "services/resolver/bundle/crd_upgrade.h"
#include "services/resolver/bundle/render.h"
#include "services/resolver/rollout/field_diff.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/version/version.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/cluster/steering.h"
#include "tests/support/base/paths.h"

namespace chandler::test {
namespace {

namespace fs = std::filesystem;

class CorpusTest : public ExtensionTest {
 protected:
  // Installs and uninstalls the bundle, and returns "" or why it was refused. Nullopt if it does not render.
  std::optional<std::string> Try(const fs::path& folder) {
    const absl::StatusOr<bundle::Bundle> content = bundle::Bundle::Read(folder);
    if (!content.ok()) return std::nullopt;
    const std::optional<std::string> spec = SpecThatSuits(*content);
    if (!spec) return std::nullopt;
    Serve({Pushed(folder)});
    const kube::Ref extension = RequestAs(std::string(content->package()), "{}", *spec);
    std::string outcome;
    EXPECT_TRUE(Await(extension, [&](const json::Value& object) {
      outcome = ConditionOf(object, "Progressing");
      return outcome != "absent" && !outcome.starts_with("True RollingOut") &&
             outcome.find("no bundles found") == std::string::npos;
    }));
    EXPECT_OK(DeleteObject(extension));
    EXPECT_TRUE(AwaitGone(extension));
    return outcome.starts_with("True Succeeded") ? "" : outcome;
  }

  std::optional<std::string> SpecThatSuits(const bundle::Bundle& content) const {
    for (const std::string& config :
         {std::string("null"), "{watchNamespace: " + name + "}", std::string("{watchNamespace: default}")}) {
      if (bundle::Render(content, name, Yaml(config), bundle::CertificateProvider::kCertManager).ok())
        return config == "null" ? "{}" : "{config: {configType: Inline, inline: " + config + "}}";
    }
    return std::nullopt;
  }

  static SampleBundle Pushed(const fs::path& folder) {
    const bundle::Bundle content = bundle::Bundle::Read(folder).value();
    return {.package = std::string(content.package()),
            .version = std::string(content.version()),
            .image = PushFolder("bundle", folder, "corpus/bundle:latest")};
  }

  static void ServeThirdPartyApis() {
    for (const char* kind : {"Issuer", "Certificate"})
      ASSERT_OK(ApplyStandInCrd({"cert-manager.io", "v1", kind}));
    for (const char* kind : {"ServiceMonitor", "PodMonitor", "PrometheusRule"})
      ASSERT_OK(ApplyStandInCrd({"monitoring.coreos.com", "v1", kind}));
    for (const char* kind :
         {"ConsoleYAMLSample", "ConsoleQuickStart", "ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin"})
      ASSERT_OK(ApplyStandInCrd({"console.openshift.io", "v1", kind}, false));
  }

  // What the extension's installed revision lists, by "KIND NAMESPACE/NAME".
  static std::map<std::string, json::Value> LiveObjects(const kube::Ref& extension) {
    const std::string revision(
        json::Text(json::Items(GetObject(extension), "status.activeRevisions").front(), "name"));
    const TextMap annotations =
        json::TextMembers(GetObject({rollout::kSetKind, "", revision}), "metadata.annotations");
    const rollout::Inventory inventory =
        rollout::ReadInventory(annotations.at(rollout::kInventoryAnnotation)).value();
    std::map<std::string, json::Value> objects;
    for (const kube::Ref& ref : std::views::join(inventory)) {
      json::Value live = GetObject(ref);
      objects[fmt::format("{} {}/{}", ref.gvk.kind, json::Text(live, "metadata.namespace"), ref.name)] = live;
    }
    return objects;
  }

  // Installs `from`, previews `to` and approves it. Both results are lines such as "update KIND NS/NAME PATH
  // A B".
  void Upgrade(const fs::path& from, const fs::path& to, std::set<std::string>& previewed,
               std::set<std::string>& done) {
    const std::vector<SampleBundle> bundles = {Pushed(from), Pushed(to)};
    const std::string spec = SpecThatSuits(bundle::Bundle::Read(from).value()).value();
    Serve({bundles[0]});
    const kube::Ref extension = RequestAs(bundles[0].package, "{}", spec);
    ASSERT_TRUE(AwaitInstalled(extension, bundles[0].version));
    ASSERT_OK(Annotate(extension, "approval", "Manual"));
    Serve(bundles);
    ASSERT_TRUE(
        AwaitCondition(extension, "UpgradeAvailable", "True AwaitingApproval: " + bundles[1].version));
    json::Value preview = Preview("{name: " + extension.name + "}").value();
    const std::map<std::string, json::Value> before = LiveObjects(extension);
    ASSERT_OK(Annotate(extension, "approved-version", bundles[1].version));
    if (!json::Items(preview, "blockers").empty()) {
      // What blocks the preview must block the upgrade. Only the CRD check can be set aside.
      ASSERT_FALSE(json::Items(preview, "crd_findings").empty())
          << json::Serialize(json::At(preview, "blockers"));
      ASSERT_TRUE(AwaitCondition(extension, "Progressing", "True Retrying",
                                 json::Text(json::Items(preview, "crd_findings").front(), "message")));
      ASSERT_OK(Patch(extension, "{spec: {install: {preflight: {crdUpgradeSafety: {enforcement: None}}}}}"));
      if (json::Serialize(json::At(preview, "blockers")).find("the API server refuses") !=
          std::string::npos) {
        ASSERT_TRUE(
            AwaitCondition(extension, "Progressing", "True Retrying", "must remain in spec.versions"));
        return;
      }
    }
    ASSERT_TRUE(AwaitInstalled(extension, bundles[1].version));
    ASSERT_TRUE(
        AwaitCondition({rollout::kSetKind, "", extension.name + "-1"}, "Progressing", "False Archived"));

    for (const json::Value& change : json::Items(preview, "changes")) {
      const std::string subject =
          fmt::format("{} {} {}/{}", json::Text(change, "type"), json::Text(change, "kind"),
                      json::Text(change, "namespace"), json::Text(change, "name"));
      if (json::Text(change, "type") != "CHANGE_TYPE_UPDATE") {
        previewed.insert(subject);
        continue;
      }
      for (const json::Value& field : json::Items(change, "fields"))
        previewed.insert(fmt::format("{} {} {} {}", subject, json::Text(field, "path"),
                                     json::Text(field, "before"), json::Text(field, "after")));
    }
    const std::map<std::string, json::Value> after = LiveObjects(extension);
    for (const auto& [key, object] : after) {
      if (!before.contains(key)) {
        done.insert("CHANGE_TYPE_CREATE " + key);
        continue;
      }
      for (const rollout::FieldChange& field : rollout::DiffObjects(before.at(key), object))
        done.insert(
            fmt::format("CHANGE_TYPE_UPDATE {} {} {} {}", key, field.path, field.before, field.after));
    }
    for (const auto& [key, object] : before) {
      if (GetObject(RefOf(object)).is_null()) done.insert("CHANGE_TYPE_DELETE " + key);
    }
  }
};

TEST_F(CorpusTest, EveryRealBundleThatRendersInstalls) {
  SKIP_WITHOUT_SHARED();
  const fs::path corpus = SharedPath("corpus/bundles");
  EXPECT_THAT(Try(corpus / "kepler-operator/0.21.0").value_or(""),
              testing::HasSubstr("ServiceMonitor (monitoring.coreos.com/v1)"));

  // It cannot issue the certificate that it needs to start, so it takes the other provider.
  ASSERT_OK(ApplyStandInCrd({"operator.openshift.io", "v1", "ServiceCA"}, false));
  Restart("resolver", "--cert-provider openshift-service-ca");
  EXPECT_EQ(Try(corpus / "cert-manager/1.9.1"), "");
  Restart("resolver");

  ASSERT_NO_FATAL_FAILURE(ServeThirdPartyApis());
  const TextMap refused = {{"file-integrity-console-plugin/0.4.1", "1.35.0"}};
  int installed = 0;
  for (const fs::directory_entry& package : fs::directory_iterator(corpus)) {
    for (const fs::directory_entry& version : fs::directory_iterator(package)) {
      const std::string id = fs::relative(version, corpus);
      SCOPED_TRACE(id);
      const std::optional<std::string> refusal =
          id.starts_with("cert-manager/") ? std::nullopt : Try(version);
      if (!refusal) continue;
      if (refused.contains(id)) {
        EXPECT_THAT(*refusal, testing::HasSubstr(refused.at(id)));
      } else {
        EXPECT_EQ(*refusal, "");
        ++installed;
      }
    }
  }
  EXPECT_GE(installed, 30);
}

TEST_F(CorpusTest, ThePreviewOfEveryRealUpgradeIsWhatTheUpgradeDoes) {
  SKIP_WITHOUT_SHARED();
  ASSERT_NO_FATAL_FAILURE(ServeThirdPartyApis());

  int pairs = 0;
  std::set<std::string> refused;
  for (const fs::directory_entry& package : fs::directory_iterator(SharedPath("corpus/bundles"))) {
    std::vector<fs::path> releases;
    for (const fs::directory_entry& release : fs::directory_iterator(package)) {
      const absl::StatusOr<bundle::Bundle> content = bundle::Bundle::Read(release);
      if (content.ok() && SpecThatSuits(*content)) releases.push_back(release);
    }
    if (releases.size() < 2 || package.path().filename() == "etcd") continue;  // Two flavours of one release.
    SCOPED_TRACE(package.path().filename());
    if (version::Parse(releases[1].filename().string()).value() <
        version::Parse(releases[0].filename().string()).value())
      std::swap(releases[0], releases[1]);
    std::set<std::string> previewed;
    std::set<std::string> done;
    ASSERT_NO_FATAL_FAILURE(Upgrade(releases[0], releases[1], previewed, done));
    EXPECT_THAT(previewed, testing::ContainerEq(done));
    if (done.empty()) refused.insert(package.path().filename());
    ASSERT_OK(DeleteObject(ExtensionRef(package.path().filename())));
    ASSERT_TRUE(AwaitGone(ExtensionRef(package.path().filename())));
    ++pairs;
  }
  EXPECT_GE(pairs, 10);
  // Each drops a stored version, so the preview and the API server both refuse it.
  EXPECT_THAT(refused, testing::ElementsAre("dynatrace-operator", "strimzi-kafka-operator"));
}

TEST_F(CorpusTest, ARollbackKeepsFieldsThatTheOlderCrdLacks) {
  SKIP_WITHOUT_SHARED();
  const fs::path folder = SharedPath("corpus/bundles/ack-s3-controller");
  const std::vector<SampleBundle> bundles = {Pushed(folder / "1.9.0"), Pushed(folder / "1.10.0")};
  const kube::Ref crd = {kube::kCrdKind, "", "buckets.s3.services.k8s.aws"};
  const kube::Ref deployment = Namespaced("apps/v1", "Deployment", "ack-s3-controller");
  Serve({bundles[0]});
  const kube::Ref extension = RequestAs("ack-s3-controller", "{}");
  ASSERT_TRUE(AwaitInstalled(extension, "1.9.0"));
  const json::Value old_crd = GetObject(crd);
  const json::Value old_pods = json::At(GetObject(deployment), "spec.template");
  Serve(bundles);
  ASSERT_TRUE(AwaitInstalled(extension, "1.10.0"));
  const json::Value new_crd = GetObject(crd);
  ASSERT_FALSE(bundle::CheckCrdUpgrade(new_crd, old_crd).ok());
  const kube::Ref bucket = Namespaced("s3.services.k8s.aws/v1alpha1", "Bucket");
  ASSERT_OK(
      Apply(fmt::format("{{apiVersion: {}, kind: Bucket, metadata: {{name: {}, namespace: {}}}, spec: "
                        "{{name: b, abac: {{status: Enabled}}}}}}",
                        bucket.gvk.ApiVersion(), name, name)));
  const json::Value stored = GetObject(bucket);
  ASSERT_EQ(json::Text(stored, "spec.abac.status"), "Enabled");

  ASSERT_OK(Annotate(extension, "rollback-to", "1.9.0"));
  ASSERT_TRUE(AwaitInstalled(extension, "1.9.0"));
  EXPECT_EQ(json::At(GetObject(deployment), "spec.template"), old_pods);
  EXPECT_EQ(json::At(GetObject(crd), "spec"), json::At(new_crd, "spec"));
  EXPECT_EQ(GetObject(bucket), stored);
  ASSERT_OK(DeleteObject(bucket));
}

}  // namespace
}  // namespace chandler::test
