#include "tests/support/registry/registry.h"

#include <absl/strings/escaping.h>

#include "tests/cluster/catalog_fixture.h"
#include "tests/cluster/relays.h"
#include "tests/support/base/fake_server.h"

namespace chandler::test {
namespace {

// The resolver runs with settings files of the suite's own, a global pull Secret, a proxy and a short minute.
class RegistryTest : public ExtensionTest {
 protected:
  struct Suite {
    TempDir settings = TempDir::Create().value();
    Registry registry;  // With a password and a private CA.
    Relay proxy{Relay::kProxy, ParseInteger<uint16_t>(Split(registry.host(), ':').back()).value_or(0)};
  };

  static std::filesystem::path TrustedCa() { return ClusterDir() / "state/pull-cas/resolver/private.crt"; }
  static std::filesystem::path Setting(std::string_view file) { return suite->settings.path() / file; }

  static void RestartResolver() {
    const std::string flags = fmt::format(
        "--global-pull-secret=default/global --poll-minute=100ms --catalog-url=https://catalogs.example.com/ "
        "--registries-conf={} --signature-policy={}",
        Setting("registries.conf").native(), Setting("policy.json").native());
    const std::string proxy = fmt::format("http://127.0.0.1:{}", suite->proxy.port());
    RunScript("cluster", {"restart", "resolver"},
              {"CHANDLER_RESOLVER_FLAGS=" + flags, "HTTPS_PROXY=" + proxy, "https_proxy=" + proxy,
               "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1"});
  }

  static void SetUpTestSuite() {
    Admin();
    suite = std::make_unique<Suite>();
    std::filesystem::copy_file(suite->registry.certificates_dir() / "ca.crt", TrustedCa());
    RestartResolver();
  }

  static void TearDownTestSuite() {
    std::filesystem::remove(TrustedCa());
    Restart("resolver");
    suite.reset();
  }

  void TearDown() override {
    ExtensionTest::TearDown();
    for (const char* file : {"registries.conf", "policy.json"}) std::filesystem::remove(Setting(file));
    EXPECT_OK(Patch(account_, "{imagePullSecrets: null}"));
    EXPECT_OK(DeleteObject(global_));
    const std::string log = ReadFile(ClusterDir() / "resolver.log").value();
    EXPECT_THAT(log, HoldsNoPassword());
  }

  static testing::Matcher<std::string> HoldsNoPassword() {
    const std::string& password = suite->registry.password();
    return testing::Not(testing::AnyOf(testing::HasSubstr(password),
                                       testing::HasSubstr(absl::Base64Escape("tester:" + password))));
  }

  static absl::Status PutSecret(const kube::Ref& secret, const std::string& config) {
    return Apply(
        fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: {}, namespace: {}}}, data: "
                    "{{.dockerconfigjson: '{}'}}}}",
                    secret.name, secret.ns, absl::Base64Escape(config)));
  }

  // Puts a bundle and its catalog in the private registry, and returns the catalog's tag.
  std::string PushPrivately(const std::string& version) const {
    const TempDir folder = TempDir::Create().value();
    WriteBundle(Sample(version), folder.path());
    const std::string blobs = fmt::format(
        "{{schema: olm.bundle, package: {0}, name: {0}.v{1}, image: '{2}', properties: [{{type: olm.package, "
        "value: {{packageName: {0}, version: {1}}}}}]}}",
        name, version, suite->registry.pusher().PushBundle(name + "-bundle:1", folder.path()));
    suite->registry.pusher().Push(name + ":1", CatalogImage({{{"configs/a.yaml", blobs}}}));
    return fmt::format("{}/{}:1", suite->registry.host(), name);
  }

  // A bundle that lies in the cluster's registry, but is named as if it were on `host`.
  SampleBundle SampleOn(const std::string& host) const {
    SampleBundle bundle = Sample("1.0.0");
    bundle.image = host + PushBundle(bundle).substr(ClusterEnv("CHANDLER_REGISTRY").size());
    return bundle;
  }

  static inline std::unique_ptr<Suite> suite;
  const kube::Ref global_ = {kube::kSecretKind, "default", "global"};
  const kube::Ref account_ = {{"", "v1", "ServiceAccount"}, "olmv1-system", "chandler-resolver"};
};

TEST_F(RegistryTest, OneSecretAddedWhileRunningOpensCatalogAndBundleAndIsCopiedNowhere) {
  const std::string image = PushPrivately("1.0.0");
  const kube::Ref catalog = ServeImage(name, image);
  ASSERT_TRUE(AwaitCondition(catalog, "Progressing", "True Retrying: source catalog content", image));
  ASSERT_OK(PutSecret(global_, suite->registry.DockerConfig()));
  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  EXPECT_THAT(ListObjects({.gvk = kube::kSecretKind, .ns = name}), testing::IsEmpty());
  EXPECT_EQ(json::Text(GetObject(catalog), "status.urls.base"),
            "https://catalogs.example.com/catalogs/" + name);

  const AuditMark mark;
  RestartResolver();
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_THAT(mark.Work(), testing::Contains("resolver get secrets global").Times(1));
  EXPECT_THAT(mark.Work(), testing::Not(testing::Contains(testing::HasSubstr("clustercatalogs/status"))));
}

TEST_F(RegistryTest, TheAccountsSecretsOverruleTheGlobalOneAndABadOneIsSkippedAndReported) {
  const kube::Ref bad = {kube::kSecretKind, account_.ns, name + "-bad"};
  const kube::Ref own = {kube::kSecretKind, account_.ns, name};
  ASSERT_OK(PutSecret(global_, suite->registry.DockerConfig()));
  ASSERT_OK(PutSecret(bad, suite->registry.DockerConfig() + "oops"));
  ASSERT_OK(PutSecret(own, fmt::format(R"({{"auths": {{"{}": {{"username": "other", "password": "{}"}}}}}})",
                                       suite->registry.host(), suite->registry.password())));
  ASSERT_OK(
      Patch(account_, fmt::format("{{imagePullSecrets: [{{name: {}}}, {{name: absent}}, {{name: {}}}]}}",
                                  bad.name, own.name)));
  json::Array events;
  ASSERT_TRUE(Eventually([&] {
    events =
        ListObjects({.gvk = {"", "v1", "Event"}, .ns = bad.ns, .field_selector = "reason=PullSecretSkipped"});
    return testing::AssertionResult(!events.empty());
  }));
  EXPECT_EQ(json::Text(events.front(), "involvedObject.name"), bad.name);
  EXPECT_THAT(json::Serialize(events), HoldsNoPassword());

  const kube::Ref catalog = ServeImage(name, PushPrivately("1.0.0"), "{}");
  ASSERT_OK(Patch(catalog, "{spec: {source: {image: {pollIntervalMinutes: 1}}}}"));
  ASSERT_TRUE(AwaitCondition(catalog, "Progressing", "True Retrying", "401"));
  EXPECT_THAT(json::Serialize(GetObject(catalog)), HoldsNoPassword());
  ASSERT_OK(PutSecret(own, suite->registry.DockerConfig()));
  EXPECT_TRUE(AwaitCondition(catalog, "Progressing", "True Succeeded"));
}

TEST_F(RegistryTest, ACatalogIsPulledThroughAProxy) {
  PushPrivately("1.0.0");
  std::string config = suite->registry.DockerConfig();
  config.replace(config.find(suite->registry.host()), suite->registry.host().size(), "far.invalid");
  ASSERT_OK(PutSecret(global_, config));
  // The registry's certificate does not have this name.
  ASSERT_OK(WriteFile(Setting("registries.conf"), "[[registry]]\nlocation = 'far.invalid'\ninsecure = true"));
  EXPECT_TRUE(AwaitCondition(ServeImage(name, "far.invalid/" + name + ":1"), "Serving", "True"));
  EXPECT_EQ(suite->proxy.last_target(), "far.invalid:443");
}

TEST_F(RegistryTest, ABundleOnAHostThatOnlyRegistriesConfKnowsInstalls) {
  ASSERT_OK(WriteFile(Setting("registries.conf"),
                      fmt::format("[[registry]]\nprefix = 'mapped.invalid'\nlocation = '{}'",
                                  ClusterEnv("CHANDLER_REGISTRY"))));
  EXPECT_TRUE(Install({SampleOn("mapped.invalid")}));
}

TEST_F(RegistryTest, APolicyThatDoesNotParseFailsPullsUntilItIsCorrected) {
  ASSERT_OK(WriteFile(Setting("policy.json"), R"({"default": [)"));
  const kube::Ref catalog = ServeImage(name, PushCatalog(name, {Sample("1.0.0")}));
  ASSERT_TRUE(AwaitCondition(catalog, "Progressing", "True Retrying", "policy.json"));
  EXPECT_THAT(ConditionOf(GetObject(catalog), "Serving"), testing::StartsWith("False"));
  ASSERT_OK(WriteFile(Setting("policy.json"), R"({"default": [{"type": "insecureAcceptAnything"}]})"));
  EXPECT_TRUE(AwaitCondition(catalog, "Serving", "True"));
}

TEST_F(RegistryTest, AnInstallFinishesUnaidedOnceTheRegistryStopsThrottling) {
  std::atomic<bool> throttling = true;
  const std::string real = ClusterEnv("CHANDLER_REGISTRY");
  MakeCertificate(Setting("front.crt"), Setting("front.key"));
  const FakeServer front(
      std::make_unique<httplib::SSLServer>(Setting("front.crt").c_str(), Setting("front.key").c_str()),
      [&](const httplib::Request& request, httplib::Response& response) {
        if (!throttling) return response.set_redirect("https://" + real + request.path, 307);
        response.status = 429;
        response.set_header("Retry-After", "0");
      });
  ASSERT_OK(WriteFile(Setting("registries.conf"),
                      fmt::format("[[registry]]\nlocation = '{}'\ninsecure = true", front.host())));
  Serve({SampleOn(front.host())});
  ASSERT_TRUE(AwaitCondition(Request(), "Progressing", "True Retrying", "429"));
  throttling = false;
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));

  // A request that is made again does not inherit the failure of the one before.
  SampleBundle other = SampleOn(front.host());
  other.image = front.host() + "/bundles/" + name + ":latest";
  Serve({other});
  ASSERT_OK(DeleteObject(Extension()));
  ASSERT_TRUE(AwaitGone(Extension()));
  throttling = true;
  ASSERT_TRUE(AwaitCondition(Request(), "Progressing", "True Retrying", "429"));
  ASSERT_OK(DeleteObject(Extension()));
  ASSERT_TRUE(AwaitGone(Extension()));
  throttling = false;
  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  EXPECT_THAT(
      ListObjects(
          {{"", "v1", "Event"}, "default", "", "reason=Retrying,involvedObject.uid=" + UidOf(Extension())}),
      testing::IsEmpty());
}

TEST_F(RegistryTest, APollChangesNothingUntilTheTagMovesAndThenTheUpgradeFollows) {
  const kube::Ref catalog = ServeImage(name, PushCatalog(name, {Sample("1.2.0")}));
  ASSERT_OK(Patch(catalog, "{spec: {source: {image: {pollIntervalMinutes: 1}}}}"));
  ASSERT_TRUE(AwaitInstalled(Request(), "1.2.0"));
  const TextMap since = {{"If-Modified-Since", AskCatalog(name, "/api/v1/all").headers["last-modified"]}};
  ASSERT_TRUE(AwaitQuiet());  // A second holds several polls.
  EXPECT_EQ(AskCatalog(name, "/api/v1/all", since).code, 304);

  PushCatalog(name, {Sample("1.2.0"), Sample("1.3.0")});
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.3.0"));
  EXPECT_EQ(AskCatalog(name, "/api/v1/all", since).code, 200);
}

TEST_F(RegistryTest, PointingACatalogAtANewImageUpgradesWithNoEditToTheExtension) {
  ASSERT_TRUE(Install({Sample("1.2.0")}));
  Serve({Sample("1.2.0"), Sample("1.3.0")});
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.3.0"));
  EXPECT_EQ(json::Integer(GetObject(Extension()), "metadata.generation"), 1);
}

}  // namespace
}  // namespace chandler::test
