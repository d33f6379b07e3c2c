#include <thread>

#include <absl/strings/escaping.h>
#include <httplib.h>

#include "libs/common/base/files.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/support/base/process.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

// What the operator's pod would serve: it refuses a negative size, marks what it admits, and converts.
class SampleWebhook {
 public:
  SampleWebhook(const std::string& dns_name, const std::string& address, int port) {
    const std::string certificate = folder_.path() / "tls.crt";
    const std::string key = folder_.path() / "tls.key";
    Run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
         "/CN=webhook", "-addext", "subjectAltName=DNS:" + dns_name, "-out", certificate, "-keyout", key});
    ca_bundle_ = absl::Base64Escape(ReadFile(certificate).value());
    server_ = std::make_unique<httplib::SSLServer>(certificate.c_str(), key.c_str());
    server_->set_keep_alive_max_count(1);
    server_->Post("/(.*)", [](const httplib::Request& request, httplib::Response& response) {
      json::Value review = json::Parse(request.body).value();
      json::Edit(review)["response"] = Answer(request.path, json::At(review, "request"));
      response.set_content(json::Serialize(review), "application/json");
    });
    if (!server_->bind_to_port(address, port)) throw std::runtime_error("cannot listen on " + address);
    thread_ = std::jthread([this] { server_->listen_after_bind(); });
    while (!server_->is_running()) std::this_thread::yield();
  }
  ~SampleWebhook() { server_->stop(); }

  const std::string& ca_bundle() const { return ca_bundle_; }

 private:
  static json::Object Answer(const std::string& path, const json::Value& request) {
    json::Object answer = {{"uid", json::At(request, "uid")}};
    if (path == "/convert") {
      json::Array objects = json::Items(request, "objects");
      for (json::Value& object : objects)
        json::Edit(object)["apiVersion"] = json::At(request, "desiredAPIVersion");
      answer.insert({{"convertedObjects", objects}, {"result", json::Object{{"status", "Success"}}}});
    } else if (path == "/mutate") {
      answer.insert({{"allowed", true},
                     {"patchType", "JSONPatch"},
                     {"patch", absl::Base64Escape(R"([{"op":"add","path":"/mutated","value":true}])")}});
    } else {
      answer.insert({{"allowed", json::Integer(request, "object.size") >= 0},
                     {"status", json::Object{{"message", "size is negative"}}}});
    }
    return answer;
  }

  const TempDir folder_ = TempDir::Create().value();
  std::string ca_bundle_;
  std::unique_ptr<httplib::SSLServer> server_;
  std::jthread thread_;
};

class WebhookTest : public ExtensionTest {
 protected:
  void TearDown() override {
    ExtensionTest::TearDown();
    if (restarted) Restart("kube-apiserver");
  }

  SampleBundle WithWebhooks() const {
    const std::string fields = "size: {type: integer}, mutated: {type: boolean}";
    SampleBundle bundle = Sample("1.0.0");
    bundle.with_crd = false;
    bundle.extra_manifests = {
        CrdManifest(name, "Widget", CrdVersion("v1", fields) + "," + CrdVersion("v2", fields, false))};
    const std::string common =
        fmt::format("deploymentName: {}, containerPort: {}, admissionReviewVersions: [v1], sideEffects: None",
                    name, port);
    const std::string rules = fmt::format(
        "rules: [{{apiGroups: [{}.example.com], apiVersions: [v1], operations: [CREATE], resources: "
        "[widgets]}}]",
        name);
    return Customised(
        bundle,
        fmt::format(R"(customresourcedefinitions: {{owned: [{{name: {2}, version: v1, kind: Widget}}]}}
webhookdefinitions:
  - {{type: ValidatingAdmissionWebhook, generateName: check.{2}, webhookPath: /validate, {0}, {1}}}
  - {{type: MutatingAdmissionWebhook, generateName: mark.{2}, webhookPath: /mutate, {0}, {1}}}
  - {{type: ConversionWebhook, generateName: convert.{2}, webhookPath: /convert, conversionCRDs: [{2}], {0}}})",
                    common, rules, Crd().name));
  }

  const int port = FreeLoopbackPort();
  bool restarted = false;
};

TEST_F(WebhookTest, AdmissionAndConversionWorkAndUninstallWaitsForInstancesThatNeedThem) {
  Serve({WithWebhooks()});
  ASSERT_TRUE(AwaitCondition(Request(), "Progressing", "True Retrying", "install cert-manager first"));
  EXPECT_THAT(OwnedObjects(name), testing::IsEmpty());
  for (const char* kind : {"Issuer", "Certificate"})
    ASSERT_OK(ApplyStandInCrd({"cert-manager.io", "v1", kind}));
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.0.0"));

  // The cluster's Service addresses are loopback ones, so without endpoint routing the API server dials this
  // test.
  const std::string service = name + "-service";
  const std::string address(json::Text(GetObject(Namespaced("v1", "Service", service)), "spec.clusterIP"));
  ASSERT_THAT(address, testing::StartsWith("127."));
  const SampleWebhook webhook(fmt::format("{}.{}.svc", service, name), address, port);
  const auto inject = [&](const kube::Ref& ref, std::string_view path) {
    return Admin().Send(kube::JsonPatch(
        ref, fmt::format(R"([{{"op": "add", "path": "{}/clientConfig/caBundle", "value": "{}"}}])", path,
                         webhook.ca_bundle())));
  };
  ASSERT_OK(inject(
      {{"admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration"}, "", "check." + Crd().name},
      "/webhooks/0"));
  ASSERT_OK(inject(
      {{"admissionregistration.k8s.io", "v1", "MutatingWebhookConfiguration"}, "", "mark." + Crd().name},
      "/webhooks/0"));
  ASSERT_OK(inject(Crd(), "/spec/conversion/webhook"));
  restarted = true;
  Restart("kube-apiserver", "--enable-aggregator-routing=false");

  const auto widget = [&](int size) {
    return fmt::format(
        "{{apiVersion: {0}.example.com/v1, kind: Widget, metadata: {{name: mine, namespace: {0}}}, size: "
        "{1}}}",
        name, size);
  };
  EXPECT_THAT(Apply(widget(-1)), FailsWith("size is negative"));
  ASSERT_OK(Apply(widget(1)));
  for (const char* version : {"v1", "v2"}) {
    EXPECT_TRUE(
        json::Flag(GetObject(Namespaced(name + ".example.com/" + version, "Widget", "mine")), "mutated"))
        << version;
  }

  ASSERT_OK(DeleteObject(Extension()));
  ASSERT_TRUE(
      AwaitCondition(Extension(), "Progressing", "True Retrying: uninstalling", "conversion webhook"));
  EXPECT_NE(UidOf(Deployment()), "absent");
  ASSERT_OK(DeleteObject(Namespaced(name + ".example.com/v1", "Widget", "mine")));
  EXPECT_TRUE(AwaitGone(Extension()));
}

}  // namespace
}  // namespace chandler::test
