#include "libs/common/base/files.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/support/base/paths.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

class ObservedTest;

// A situation in which OLM v1's conditions were recorded, set up again with sample bundles.
struct Situation {
  std::string name;
  std::function<void(ObservedTest&)> arrange;
  TextMap corrections;  // "STATUS REASON" by type, where Chandler is meant to differ.
};

void PrintTo(const Situation& situation, std::ostream* out) { *out << situation.name; }

class ObservedTest : public ExtensionTest, public testing::WithParamInterface<Situation> {
 public:
  static std::vector<Situation> AgreedSituations();
  static std::vector<Situation> CorrectedSituations();

 protected:
  void Pin(const std::string& version, const std::string& then = "") {
    Serve(
        {Sample("1.0.0"), Sample("1.1.0"), Sample("1.2.0")},
        "{schema: olm.channel, package: " + name + ", name: island, entries: [{name: " + name + ".v1.2.0}]}");
    ASSERT_TRUE(AwaitInstalled(Request("{version: " + version + "}"), version));
    if (!then.empty()) Request(then);
  }
  void Want(const std::vector<SampleBundle>& bundles, std::string_view source = "{}",
            std::string_view spec = "{}") {
    Serve(bundles);
    Request(source, spec);
  }
  void UpgradeTo(std::vector<SampleBundle> bundles) {
    ASSERT_TRUE(Install({bundles.front()}));
    Serve(bundles);
    ASSERT_TRUE(AwaitQuiet());
  }
  SampleBundle With(std::string version, std::string manifest) const {
    SampleBundle bundle = Sample(std::move(version));
    bundle.extra_manifests.push_back(std::move(manifest));
    return bundle;
  }
  SampleBundle Rejected(std::string version) const {
    return With(std::move(version),
                "{apiVersion: v1, kind: Service, metadata: {name: bad}, spec: {ports: [{port: 99999}]}}");
  }
  SampleBundle Hooked() const {
    return Customised(Sample("1.0.0"),
                      "{webhookdefinitions: [{type: ValidatingAdmissionWebhook, generateName: a.example.com, "
                      "deploymentName: " +
                          name + ", admissionReviewVersions: [v1], sideEffects: None}]}");
  }
  void Deprecate() {
    Serve({Sample("1.0.0")},
          fmt::format("{{schema: olm.deprecations, package: {0}, entries: [{{reference: {{schema: "
                      "olm.package}}, message: a}}, "
                      "{{reference: {{schema: olm.channel, name: stable}}, message: b}}, {{reference: "
                      "{{schema: olm.bundle, name: {0}.v1.0.0}}, message: c}}]}}",
                      name));
    ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  }
  void KillResolverAt(int revision) const {
    ASSERT_TRUE(AwaitPresent(Set(revision)));
    Kill("resolver");
    Start("resolver");
  }
  static std::string ClosedImage() { return fmt::format("127.0.0.1:{}/a/b:1", FreeLoopbackPort()); }
};

std::vector<Situation> ObservedTest::AgreedSituations() {
  using T = ObservedTest;
  return {
      {"bundle-image-missing",
       [](T& t) {
         t.Want({{.package = t.name,
                  .version = "1.0.0",
                  .image = ClusterEnv("CHANDLER_REGISTRY") + "/no/such:1"}});
       }},
      {"bundle-ships-own-custom-resource",
       [](T& t) {
         t.Want({t.With("1.0.0",
                        "{apiVersion: " + t.name + ".example.com/v1, kind: Secret, metadata: {name: a}}")});
       }},
      {"catalog-deleted",
       [](T& t) {
         t.Pin("1.0.0");
         EXPECT_OK(DeleteObject(CatalogRef(t.name)));
       }},
      {"catalog-ref-becomes-unreachable",
       [](T& t) {
         t.Pin("1.0.0");
         EXPECT_TRUE(AwaitCondition(t.ServeImage(t.name, ClosedImage()), "Progressing", "True Retrying"));
         EXPECT_TRUE(AwaitCondition(CatalogRef(t.name), "Serving", "True Available"));
       }},
      {"catalog-update",
       [](T& t) {
         t.Deprecate();
         t.Serve({t.Sample("1.0.0"), t.Sample("1.1.0")});
       }},
      {"channel-change", [](T& t) { t.Pin("1.0.0", "{channels: [stable]}"); }},
      {"crd-upgrade-unsafe",
       [](T& t) {
         t.UpgradeTo({t.With("1.0.0", CrdManifest(t.name, "Gear", CrdVersion("v1", "size: {type: integer}"))),
                      t.With("1.1.0", CrdManifest(t.name, "Gear", CrdVersion("v1", "")))});
       }},
      {"deprecation", [](T& t) { t.Deprecate(); }},
      {"drift-repaired",
       [](T& t) {
         t.Pin("1.0.0");
         EXPECT_OK(DeleteObject(t.Deployment()));
         EXPECT_TRUE(AwaitPresent(t.Deployment()));
       }},
      {"install-fails-midway", [](T& t) { t.Want({t.Rejected("1.0.0")}); }},
      {"install-pinned", [](T& t) { t.Pin("1.0.0"); }},
      {"installer-lacks-rbac",
       [](T& t) { t.Want({t.Sample("1.0.0")}, "{}", "{serviceAccount: {name: default}}"); }},
      {"namespace-missing",
       [](T& t) {
         t.Want({t.Sample("1.0.0")}, "{}", "{namespace: absent, serviceAccount: {name: installer}}");
       }},
      {"same-package-twice",
       [](T& t) {
         t.Serve({t.Sample("1.0.0")});
         EXPECT_TRUE(
             AwaitInstalled(t.RequestAs(t.name + "-first", "{packageName: " + t.name + "}"), "1.0.0"));
         t.Request();
       }},
      {"two-catalogs-same-priority",
       [](T& t) {
         EXPECT_TRUE(AwaitCondition(
             t.ServeImage(t.name + "-mirror", PushCatalog(t.name, {t.Sample("1.0.0")})), "Serving", "True"));
         t.Want({t.Sample("1.0.0")});
       }},
      {"typo", [](T& t) { t.Want({t.Sample("1.0.0")}, "{packageName: misspelt}"); }},
      {"upgrade-fails-midway", [](T& t) { t.UpgradeTo({t.Sample("1.0.0"), t.Rejected("1.1.0")}); }},
      {"upgrade-one-step", [](T& t) { t.Pin("1.0.0", "{version: 1.1.0}"); }},
      {"upgrade-range-walk", [](T& t) { t.Pin("1.0.0", "{version: '<=1.2.0'}"); }},
      {"webhook-no-cert-manager", [](T& t) { t.Want({t.Hooked()}); }},
      {"webhook",
       [](T& t) {
         for (const char* kind : {"Issuer", "Certificate"})
           EXPECT_OK(ApplyStandInCrd({"cert-manager.io", "v1", kind}));
         t.Want({t.Hooked()});
       }},
  };
}

std::vector<Situation> ObservedTest::CorrectedSituations() {
  using T = ObservedTest;
  // A readable catalog still tells of deprecations when no bundle matches.
  TextMap readable = {{"Deprecated", "False NotDeprecated"},
                      {"PackageDeprecated", "False NotDeprecated"},
                      {"ChannelDeprecated", "False NotDeprecated"}};
  TextMap readable_installed = readable;
  readable_installed["BundleDeprecated"] = "False NotDeprecated";
  TextMap succeeds = readable_installed;
  succeeds.insert({{"Progressing", "True Succeeded"}, {"Installed", "True Succeeded"}});
  return {
      {"channel-change-no-edge", [](T& t) { t.Pin("1.0.0", "{channels: [island]}"); }, readable_installed},
      {"channel-typo", [](T& t) { t.Pin("1.0.0", "{channels: [nope]}"); }, readable_installed},
      {"dependencies",
       [](T& t) {
         SampleBundle needy = t.Sample("1.0.0");
         needy.properties = "{type: olm.package.required, value: {packageName: b, versionRange: '>=1.0.0'}}";
         t.Want({{.package = "b", .version = "1.0.0"}, needy});
       },
       readable},
      {"downgrade-refused", [](T& t) { t.Pin("1.1.0", "{version: 1.0.0}"); }, readable_installed},
      {"killed-during-install",
       [](T& t) {
         t.Want({t.Sample("1.0.0")});
         t.KillResolverAt(1);
       },
       succeeds},
      {"killed-during-upgrade",
       [](T& t) {
         t.Pin("1.0.0", "{version: 1.1.0}");
         t.KillResolverAt(2);
       },
       succeeds},
      {"own-namespace-only",
       [](T& t) {
         t.Want({Customised(t.Sample("1.0.0"), "{installModes: [{type: OwnNamespace, supported: true}]}")});
       },
       {{"Progressing", "False InvalidConfiguration"}}},
      {"pin-several-steps-ahead", [](T& t) { t.Pin("1.0.0", "{version: 1.2.0}"); }, readable_installed},
      {"registry-stalls",
       [](T& t) {
         const StalledPort stalled;
         t.ServeImage(t.name + "-stalled", stalled.host() + "/a/b:1", "{priority: -1}");
         t.Pin("1.0.0");
       },
       succeeds},
      {"unreachable-catalog-beside-good",
       [](T& t) {
         t.ServeImage(t.name + "-broken", ClosedImage(), "{priority: -100}");
         t.Want({t.Sample("1.0.0")});
       },
       succeeds},
      {"upgrade-past-broken-version",
       [](T& t) {
         EXPECT_TRUE(t.Install({t.Sample("1.0.0")}));
         t.Serve({t.Sample("1.0.0"), t.Rejected("1.1.0"), t.Sample("1.2.0")});
         EXPECT_TRUE(AwaitCondition(t.Extension(), "Progressing", "True Retrying"));
         t.Request("{version: 1.2.0}");
       },
       readable_installed},
      {"version-missing", [](T& t) { t.Want({t.Sample("1.0.0")}, "{version: 9.9.9}"); }, readable},
  };
}

TEST_P(ObservedTest, ConditionsAgreeWithOlm) {
  SKIP_WITHOUT_SHARED();
  const std::string recorded =
      ReadFile(SharedPath("conformance/observed/scenarios/" + GetParam().name + ".yaml")).value();
  const json::Value olm = json::ParseDocuments(recorded).value().front();
  TextMap expected = GetParam().corrections;
  for (const json::Value& condition : json::Items(olm, "status.conditions")) {
    expected.emplace(json::Text(condition, "type"),
                     fmt::format("{} {}", json::Text(condition, "status"), json::Text(condition, "reason")));
  }
  ASSERT_TRUE(expected.contains("Progressing"));
  GetParam().arrange(*this);
  EXPECT_TRUE(Await(Extension(), [&](const json::Value& object) {
    return std::ranges::all_of(expected,
                               [&](const auto& entry) {
                                 return ConditionOf(object, entry.first).starts_with(entry.second + ":");
                               }) &&
           json::Integer(json::Items(object, "status.conditions").front(), "observedGeneration") ==
               json::Integer(object, "metadata.generation");
  })) << testing::PrintToString(expected);
}

INSTANTIATE_TEST_SUITE_P(Agreed, ObservedTest, testing::ValuesIn(ObservedTest::AgreedSituations()));
INSTANTIATE_TEST_SUITE_P(Corrected, ObservedTest, testing::ValuesIn(ObservedTest::CorrectedSituations()));

}  // namespace
}  // namespace chandler::test
