#include "tests/cluster/olm_v1_fixture.h"

#include <absl/strings/escaping.h>

#include "libs/common/base/files.h"
#include "libs/common/base/gzip.h"
#include "services/resolver/bundle/render.h"
#include "tests/support/cluster/logs.h"

namespace chandler::test {
namespace {

const kube::Ref kOlmLease = {
    {"coordination.k8s.io", "v1", "Lease"}, "olmv1-system", "9c4404e7.operatorframework.io"};

json::Object OlmIdentity(const SampleBundle& bundle) {
  return {{"olm.operatorframework.io/package-name", bundle.package},
          {"olm.operatorframework.io/bundle-name", bundle.Name()},
          {"olm.operatorframework.io/bundle-version", bundle.version},
          {"olm.operatorframework.io/bundle-reference", bundle.image}};
}

json::Value WithOlmLabels(json::Value object, const std::string& extension) {
  json::Edit(object, "metadata.labels")
      .insert({{"olm.operatorframework.io/owner-kind", "ClusterExtension"},
               {"olm.operatorframework.io/owner-name", extension}});
  return object;
}

size_t TimesHeldBack() { return CountInLog("resolver", "writing nothing while OLM v1 runs"); }

}  // namespace

void WriteAsOlm(const json::Value& object) {
  const kube::Ref ref = RefOf(object);
  kube::Call call = GetObject(ref).is_null() ? kube::Create(ref, json::Serialize(object))
                                             : kube::MergePatch(ref, json::Serialize(object));
  call.query["fieldManager"] = "operator-controller";
  ASSERT_OK(Admin().Send(std::move(call)));
  if (ref.gvk == kube::kCrdKind) ASSERT_TRUE(AwaitCondition(ref, "Established", "True"));
}

json::Array ControlledBy(const kube::Ref& owner) {
  json::Array references;
  references.push_back(json::Object{{"apiVersion", owner.gvk.ApiVersion()},
                                    {"kind", owner.gvk.kind},
                                    {"name", owner.name},
                                    {"uid", UidOf(owner)},
                                    {"controller", true},
                                    {"blockOwnerDeletion", true}});
  return references;
}

void OlmV1Test::SetUp() {
  ExtensionTest::SetUp();
  StartOlm();
}

void OlmV1Test::TearDown() {
  StopOlm();
  ExtensionTest::TearDown();
}

void OlmV1Test::StartOlm() {
  const size_t before = TimesHeldBack();
  ASSERT_OK(
      Apply(fmt::format("{{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {{name: {}, "
                        "namespace: {}}}, spec: {{holderIdentity: olm, leaseDurationSeconds: 600}}}}",
                        kOlmLease.name, kOlmLease.ns)));
  ASSERT_TRUE(Eventually([&] { return testing::AssertionResult(TimesHeldBack() > before); }));
}

void OlmV1Test::StopOlm() { ASSERT_OK(DeleteObject(kOlmLease)); }

kube::Ref OlmV1Test::OlmExtension(const std::string& extension, std::string_view installed,
                                  std::string_view source, std::string_view spec) {
  kube::Ref ref = RequestAs(extension, source, spec);
  EXPECT_OK(Patch(ref,
                  "metadata: {finalizers: [olm.operatorframework.io/cleanup-unpack-cache, "
                  "olm.operatorframework.io/cleanup-contentmanager-cache]}"));
  if (installed.empty()) return ref;
  EXPECT_OK(Patch(
      ref,
      fmt::format("status: {{install: {{bundle: {{name: {0}.v{1}, version: {1}}}}}}}", extension, installed),
      "status"));
  return ref;
}

OlmV1Test::Objects OlmV1Test::Rendered(SampleBundle& bundle) const {
  if (bundle.image.empty()) bundle.image = PushBundle(bundle);
  const TempDir folder = TempDir::Create().value();
  WriteBundle(bundle, folder.path());
  Objects objects = bundle::Render(bundle::Bundle::Read(folder.path()).value(), name, nullptr,
                                   bundle::CertificateProvider::kCertManager)
                        .value();
  for (json::Value& object : objects) {
    // Chandler's renderer adds it, so rendering again would show in the pod template.
    if (RefOf(object).gvk.kind == "Deployment")
      json::Edit(object, "spec.template.metadata.annotations").erase("olm.operatorNamespace");
    object = WithOlmLabels(std::move(object), bundle.package);
  }
  return objects;
}

kube::Ref OlmV1Test::StoreRelease(const SampleBundle& bundle, const Objects& objects, int number,
                                  std::string_view status, const std::string& ns, size_t chunk_size) {
  std::string manifest;
  for (const json::Value& object : objects) manifest += json::Serialize(object) + "\n";
  const std::string payload = Gzip(json::Serialize(json::Object{{"name", bundle.package},
                                                                {"version", number},
                                                                {"info", json::Object{{"status", status}}},
                                                                {"manifest", manifest},
                                                                {"labels", OlmIdentity(bundle)}}));
  const kube::Ref index = {kube::kSecretKind, ns,
                           fmt::format("sh.helm.release.v1.{}.v{}", bundle.package, number)};
  std::vector<std::string> further;
  // Named so that their order is not the alphabet's.
  for (size_t at = chunk_size; at < payload.size(); at += chunk_size)
    further.push_back(fmt::format("{}-{}", index.name, 99 - further.size()));
  for (size_t i = 0; i <= further.size(); ++i) {
    const std::string type = i == 0 ? "index" : "chunk";
    json::Value secret =
        Yaml(fmt::format("{{apiVersion: v1, kind: Secret, type: operatorframework.io/{0}.v1, metadata: "
                         "{{name: {1}, namespace: {2}, "
                         "labels: {{owner: operator-controller, type: {0}, key: {3}}}}}}}",
                         type, i == 0 ? index.name : further[i - 1], ns, index.name));
    json::Edit(secret, "data")["chunk"] = absl::Base64Escape(payload.substr(i * chunk_size, chunk_size));
    json::Edit(secret, "metadata")["ownerReferences"] =
        ControlledBy(i == 0 ? ExtensionRef(bundle.package) : index);
    if (i == 0) {
      json::Edit(secret, "data")["extraChunks"] = absl::Base64Escape(json::Serialize(json::ToArray(further)));
      json::Edit(secret, "metadata.labels")
          .insert({{"name", bundle.package}, {"version", std::to_string(number)}, {"status", status}});
    }
    WriteAsOlm(secret);
  }
  return index;
}

void OlmV1Test::ApplyAsHelm(const std::string& extension, const Objects& objects) {
  const json::Array references = ControlledBy(ExtensionRef(extension));
  for (json::Value object : objects) {
    json::Edit(object, "metadata")["ownerReferences"] = references;
    json::Edit(object, "metadata.labels")["app.kubernetes.io/managed-by"] = "Helm";
    json::Edit(object, "metadata.annotations")["meta.helm.sh/release-name"] = extension;
    WriteAsOlm(object);
  }
}

void OlmV1Test::ApplyAsRevision(const SampleBundle& bundle, const Objects& objects, int number,
                                bool succeeded) {
  const kube::Ref ref = Set(number);
  json::Value set = Yaml(fmt::format(
      "{{apiVersion: {}, kind: {}, metadata: {{name: {}, finalizers: [olm.operatorframework.io/teardown]}}, "
      "spec: {{lifecycleState: Active, revision: {}, collisionProtection: Prevent}}}}",
      ref.gvk.ApiVersion(), ref.gvk.kind, ref.name, number));
  json::Edit(set, "metadata")["annotations"] = OlmIdentity(bundle);
  json::Edit(set, "metadata")["ownerReferences"] = ControlledBy(Extension());
  json::Value secret = Yaml(fmt::format(
      "{{apiVersion: v1, kind: Secret, immutable: true, metadata: {{name: {}, namespace: olmv1-system}}}}",
      ref.name));
  json::Array entries;
  for (const json::Value& object : objects) {
    const std::string key = std::to_string(entries.size());
    json::Edit(secret, "data")[key] = absl::Base64Escape(json::Serialize(object));
    entries.push_back(
        json::Object{{"ref", json::Object{{"name", ref.name}, {"namespace", "olmv1-system"}, {"key", key}}}});
  }
  json::Edit(set, "spec")["phases"].emplace_array().push_back(
      json::Object{{"name", "all"}, {"objects", entries}});
  WriteAsOlm(WithOlmLabels(set, name));
  json::Edit(secret, "metadata")["ownerReferences"] = ControlledBy(ref);
  WriteAsOlm(secret);
  if (!succeeded) return;
  EXPECT_OK(Patch(ref,
                  "status: {conditions: [{type: Succeeded, status: 'True', reason: Succeeded, message: '', "
                  "lastTransitionTime: '2026-01-01T00:00:00Z'}]}",
                  "status"));
  for (json::Value object : objects) {
    json::Edit(object, "metadata")["ownerReferences"] = ControlledBy(ref);
    json::Edit(object, "metadata.annotations") = {
        {"olm.operatorframework.io/revision", std::to_string(number)},
        {"olm.operatorframework.io/bundle-version", bundle.version}};
    ASSERT_OK(Admin().Send(kube::Apply(RefOf(object), json::Serialize(object), "olm.operatorframework.io")));
  }
  ASSERT_TRUE(AwaitCondition(Crd(), "Established", "True"));
}

std::vector<std::string> OlmV1Test::Fingerprints(const Objects& objects) {
  std::vector<std::string> prints;
  for (const json::Value& object : objects) {
    const json::Value live = GetObject(RefOf(object));
    prints.push_back(fmt::format("{} {} {} {}", RefOf(object).ToText(), json::Text(live, "metadata.uid"),
                                 json::Integer(live, "metadata.generation"),
                                 json::Serialize(json::At(live, "spec.template"))));
  }
  return prints;
}

testing::AssertionResult OlmV1Test::AwaitTakenOver(const kube::Ref& extension, std::string_view version) {
  return Await(extension, [&](const json::Value& object) {
    return json::Texts(object, "metadata.finalizers") == std::vector<std::string>{"chandler.dev/uninstall"} &&
           json::Text(object, "status.install.bundle.version") == version &&
           ConditionOf(object, "Installed").starts_with("True") &&
           ConditionOf(object, "Available").starts_with("True");
  });
}

}  // namespace chandler::test
