#include "services/resolver/bundle/render.h"
#include "tests/cluster/extension_fixture.h"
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
    for (const std::string& config :
         {std::string("null"), "{watchNamespace: " + name + "}", std::string("{watchNamespace: default}")}) {
      if (!bundle::Render(*content, name, Yaml(config), bundle::CertificateProvider::kCertManager).ok())
        continue;
      const std::string package(content->package());
      Serve({{.package = package,
              .version = std::string(content->version()),
              .image = PushFolder("bundle", folder, "corpus/bundle:latest")}});
      const kube::Ref extension = RequestAs(
          package, "{}", config == "null" ? "{}" : "{config: {configType: Inline, inline: " + config + "}}");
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
    return std::nullopt;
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

  for (const char* kind : {"Issuer", "Certificate"})
    ASSERT_OK(ApplyStandInCrd({"cert-manager.io", "v1", kind}));
  for (const char* kind : {"ServiceMonitor", "PodMonitor", "PrometheusRule"})
    ASSERT_OK(ApplyStandInCrd({"monitoring.coreos.com", "v1", kind}));
  for (const char* kind :
       {"ConsoleYAMLSample", "ConsoleQuickStart", "ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin"}) {
    ASSERT_OK(ApplyStandInCrd({"console.openshift.io", "v1", kind}, false));
  }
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

}  // namespace
}  // namespace chandler::test
