#include "libs/common/base/files.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"

namespace chandler::test {
namespace {

// The test's package is the dependent, and Library() the package that it needs.
class DependencyTest : public ExtensionTest {
 protected:
  void TearDown() override {
    for (const kube::Gvk& kind : {Operator("").gvk, BundleDeployment("").gvk}) {
      const json::Array objects = ListObjects({kind});
      for (const json::Value& object : objects) EXPECT_OK(DeleteObject(RefOf(object)));
      for (const json::Value& object : objects) EXPECT_TRUE(AwaitGone(RefOf(object)));
    }
    EXPECT_OK(DeleteObject(ExtensionRef(Library())));  // If it was added, the fixture does not know of it.
    ExtensionTest::TearDown();
  }

  std::string Library() const { return name + "-lib"; }
  SampleBundle LibraryBundle(std::string version) const {
    return {.package = Library(), .version = std::move(version)};
  }

  static SampleBundle Needing(SampleBundle bundle, const std::string& package, std::string_view range) {
    bundle.properties = fmt::format(
        "{{type: olm.package.required, value: {{packageName: {}, versionRange: '{}'}}}}", package, range);
    return bundle;
  }

  absl::Status AskForDependencies() const {
    return Patch(Extension(), "{metadata: {annotations: {chandler.dev/dependencies: Install}}}");
  }

  static kube::Ref Operator(std::string object) {
    return {{"operators.operatorframework.io", "v1alpha1", "Operator"}, "", std::move(object)};
  }
  static kube::Ref BundleDeployment(std::string object) {
    return {{"core.rukpak.io", "v1alpha1", "BundleDeployment"}, "", std::move(object)};
  }

  static kube::Ref Create(const kube::Ref& ref, std::string_view spec) {
    EXPECT_OK(Apply(fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: {}}}, spec: {}}}",
                                ref.gvk.ApiVersion(), ref.gvk.kind, ref.name, spec)));
    return ref;
  }
};

TEST_F(DependencyTest, AMissingDependencyIsNamedAndNothingIsAppliedUntilItIsInstalled) {
  Serve({LibraryBundle("1.0.0"), Needing(Sample("1.0.0"), Library(), ">=1.0.0")});
  ASSERT_TRUE(
      AwaitCondition(Request(), "Progressing", "True Retrying", "Add an extension for package " + Library()));
  EXPECT_THAT(ConditionOf(GetObject(Extension()), "Progressing"),
              testing::HasSubstr("chandler.dev/dependencies: Install"));
  EXPECT_THAT(OwnedObjects(name), testing::IsEmpty());
  EXPECT_EQ(UidOf(ExtensionRef(Library())), "absent");
  RequestAs(Library(), "{}");
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
}

TEST_F(DependencyTest, AnAddedDependencyBecomesReadyFirstAndIsReportedOnceNothingNeedsIt) {
  Serve({LibraryBundle("1.0.0"), LibraryBundle("2.0.0"), Needing(Sample("1.0.0"), Library(), "<2.0.0")});
  Kill("standin");
  Request();
  ASSERT_OK(AskForDependencies());
  const kube::Ref library = ExtensionRef(Library());
  ASSERT_TRUE(AwaitPresent(Namespaced("apps/v1", "Deployment", Library())));
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True RollingOut",
                             "waits for ClusterExtension/" + Library()));
  EXPECT_THAT(OwnedObjects(name), testing::IsEmpty());
  Start("standin");
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  ASSERT_TRUE(AwaitInstalled(library, "1.0.0"));
  EXPECT_TRUE(AwaitCondition(library, "Needed", "True"));
  const json::Value added = GetObject(library);
  EXPECT_THAT(json::Texts(added, "spec.source.catalog.channels"), testing::ElementsAre("stable"));
  EXPECT_EQ(json::Text(added, "spec.source.catalog.selector.matchLabels.test"), name);

  const Finished why =
      test::Run({BuildDir() / "bin/chandler", "why", Library(), "--kubeconfig", ClusterEnv("KUBECONFIG")});
  EXPECT_THAT(why.out, testing::AllOf(testing::HasSubstr("added for " + name),
                                      testing::HasSubstr("needs package " + Library() + " <2.0.0")))
      << why.err;

  const std::string data =
      fmt::format("{{apiVersion: {}.example.com/v1, kind: Widget, metadata: {{name: data, namespace: {}}}}}",
                  Library(), name);
  ASSERT_OK(Apply(data));
  ASSERT_OK(DeleteObject(Extension()));
  EXPECT_TRUE(AwaitCondition(library, "Needed", "False NoDependents"));
  EXPECT_TRUE(AwaitInstalled(library, "2.0.0")) << "nothing holds it back any more";
  ASSERT_OK(DeleteObject(library));
  ASSERT_TRUE(AwaitGone(library));
  EXPECT_NE(UidOf(RefOf(Yaml(data))), "absent");
}

TEST_F(DependencyTest, NoUpgradeOrUninstallBreaksAnInstalledDependentEvenAfterARestart) {
  const SampleBundle dependent = Needing(Sample("1.0.0"), Library(), "<2.0.0");
  Serve({LibraryBundle("1.0.0"), dependent});
  const kube::Ref library = RequestAs(Library(), "{}");
  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  Kill("resolver");
  // The catalog forgets the dependent, so only its revision says what it needs.
  ServeImage(name, PushCatalog(name + "-later", {LibraryBundle("1.0.0"), LibraryBundle("2.0.0")}));
  Start("resolver");
  ASSERT_TRUE(
      AwaitCondition(library, "Progressing", "True Succeeded", "would break ClusterExtension/" + name));
  EXPECT_EQ(json::Text(GetObject(library), "status.install.bundle.version"), "1.0.0");

  ASSERT_OK(DeleteWith(library, "Foreground"));
  ASSERT_TRUE(
      AwaitCondition(library, "Progressing", "True Retrying: uninstalling", "ClusterExtension/" + name));
  ASSERT_TRUE(AwaitCondition({Set(1).gvk, "", Library() + "-1"}, "Progressing", "True Retrying",
                             "ClusterExtension/" + name));
  EXPECT_NE(UidOf(Namespaced("apps/v1", "Deployment", Library())), "absent");
  ASSERT_OK(DeleteObject(Extension()));
  EXPECT_TRUE(AwaitGone(library));
}

TEST_F(DependencyTest, ADependentStaysWhereItIsRatherThanTakeItsDependencyBackwards) {
  const SampleBundle first = Needing(Sample("1.0.0"), Library(), ">=1.0.0");
  Serve({LibraryBundle("1.1.0"), LibraryBundle("1.2.0"), first,
         Needing(Sample("2.0.0"), Library(), ">=1.1.0 <1.2.0")});
  ASSERT_TRUE(AwaitInstalled(RequestAs(Library(), "{}"), "1.2.0"));
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.0.0}"), "1.0.0"));
  ASSERT_OK(AskForDependencies());
  ASSERT_TRUE(AwaitCondition(Request("{version: 2.0.0}"), "Progressing", "True Retrying", ">=1.1.0 <1.2.0"));
  EXPECT_EQ(json::Text(GetObject(Extension()), "status.install.bundle.version"), "1.0.0");
  EXPECT_TRUE(AwaitInstalled(ExtensionRef(Library()), "1.2.0"));
}

TEST_F(DependencyTest, ACycleInstallsAndUninstalls) {
  Serve({Needing(LibraryBundle("1.0.0"), name, ">=1.0.0"), Needing(Sample("1.0.0"), Library(), ">=1.0.0")});
  Request();
  ASSERT_OK(AskForDependencies());
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  ASSERT_TRUE(AwaitInstalled(ExtensionRef(Library()), "1.0.0"));
  ASSERT_OK(DeleteObject(Extension()));
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying: uninstalling", Library()));
  ASSERT_OK(DeleteObject(ExtensionRef(Library())));
  EXPECT_TRUE(AwaitGone(Extension()));
  EXPECT_TRUE(AwaitGone(ExtensionRef(Library())));
}

TEST_F(DependencyTest, ASecondRequestForAPackageIsRefusedBeforeObjectsCanCollide) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const kube::Ref second = RequestAs(name + "-again", "{packageName: " + name + "}");
  ASSERT_TRUE(AwaitCondition(second, "Progressing", "True Retrying", "ClusterExtension/" + name));
  EXPECT_THAT(OwnedObjects(second.name), testing::IsEmpty());
  ASSERT_OK(DeleteObject(Extension()));
  EXPECT_TRUE(AwaitInstalled(second, "1.0.0"));
}

TEST_F(DependencyTest, AnOperatorInstallsAfterItsDependencyAndABadOneFailsOnlyItself) {
  std::vector<SampleBundle> bundles = {LibraryBundle("1.0.0"), Needing(Sample("1.0.0"), Library(), ">=1.0.0"),
                                       Needing(Sample("1.1.0"), Library(), ">=1.0.0")};
  for (SampleBundle& bundle : bundles) bundle.image = PushBundle(bundle);
  Serve(bundles);
  Kill("standin");
  const kube::Ref unknown = Create(Operator(name + "-unknown"), "{packageName: no-such-package}");
  const kube::Ref invalid =
      Create(Operator(name + "-invalid"), "{packageName: other, version: 99999999999999999999.0.0}");
  const kube::Ref wanted = Create(Operator(name), "{packageName: " + name + ", version: 1.0.0}");
  ASSERT_TRUE(AwaitPresent({Deployment().gvk, Library() + "-system", Library()}));
  ASSERT_TRUE(AwaitCondition(wanted, "Resolved", "False ResolutionFailed", Library()));
  EXPECT_EQ(UidOf(BundleDeployment(name)), "absent");
  Start("standin");
  ASSERT_TRUE(AwaitCondition(wanted, "Installed", "True Success: installed from " + Quote(bundles[1].image)));
  EXPECT_EQ(ConditionOf(GetObject(wanted), "Resolved"),
            "True Success: resolved to " + Quote(bundles[1].image));
  EXPECT_EQ(json::Text(GetObject(BundleDeployment(name)), "spec.template.spec.provisionerClassName"),
            "core-rukpak-io-registry");
  EXPECT_TRUE(AwaitCondition(unknown, "Resolved", "False ResolutionFailed", "no-such-package"));
  EXPECT_TRUE(AwaitCondition(unknown, "Installed", "Unknown InstallationStatusUnknown", "resolution failed"));
  EXPECT_TRUE(AwaitCondition(invalid, "Resolved", "Unknown InvalidSpec: invalid .spec.version"));

  Create(wanted, "{packageName: " + name + ", version: 7.0.0}");
  ASSERT_TRUE(AwaitCondition(wanted, "Resolved", "False ResolutionFailed"));
  EXPECT_EQ(json::Text(GetObject(wanted), "status.installedBundleResource"), bundles[1].image);
  Create(wanted, "{packageName: " + name + "}");
  ASSERT_TRUE(AwaitCondition(wanted, "Installed", "True Success: installed from " + Quote(bundles[2].image)));

  ASSERT_OK(DeleteObject(Operator(Library())));
  ASSERT_TRUE(AwaitCondition(Operator(Library()), "Resolved", "Unknown", "Operator/" + name));
  ASSERT_OK(DeleteObject(wanted));
  EXPECT_TRUE(AwaitGone(Operator(Library())));
  EXPECT_EQ(UidOf({Deployment().gvk, name + "-system", name}), "absent");
}

TEST_F(DependencyTest, BundleDeploymentsTakePlainImagesAndNameWhatTheyCannotTake) {
  const TempDir folder = TempDir::Create().value();
  ASSERT_OK(WriteFile(
      folder.path() / "manifests/map.yaml",
      fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {0}, namespace: {0}}}}}", name)));
  const std::string image = PushFolder("bundle", folder.path(), "plain/bundle:1");
  const auto with_source = [&](const std::string& object, const std::string& source) {
    return Create(BundleDeployment(object),
                  "{provisionerClassName: core-rukpak-io-plain, template: {spec: {provisionerClassName: "
                  "core-rukpak-io-plain, source: " +
                      source + "}}}");
  };
  const kube::Ref git = with_source(name + "-git", "{type: git, git: {repository: x, ref: {branch: main}}}");
  EXPECT_TRUE(AwaitCondition(git, "HasValidBundle", "False", R"(source type "git" is not supported)"));

  const kube::Ref plain = with_source(name, "{type: image, image: {ref: '" + image + "'}}");
  ASSERT_TRUE(AwaitCondition(plain, "Installed", "True"));
  EXPECT_NE(UidOf(ConfigMap()), "absent");
  Serve({{.package = Library(),
          .version = "1.0.0",
          .image = image,
          .properties = "{type: olm.bundle.mediatype, value: plain+v0}"}});
  EXPECT_TRUE(AwaitCondition(Create(Operator(name), "{packageName: " + Library() + "}"), "Installed",
                             "False InstallationFailed", "not controlled by this Operator"));
  ASSERT_OK(DeleteObject(plain));
  ASSERT_TRUE(AwaitCondition(Operator(name), "Installed", "True"));
  EXPECT_NE(UidOf(ConfigMap()), "absent");
}

TEST_F(DependencyTest, AnOperatorWithADependencyHoldsItsOwnUpgradeWithTheRightsItWasGiven) {
  std::vector<SampleBundle> bundles = {LibraryBundle("1.0.0"),
                                       Needing(Sample("1.0.0"), Library(), ">=1.0.0")};
  Serve(bundles);
  RequestAs(Library(), "{}");
  ASSERT_TRUE(AwaitInstalled(Request(), "1.0.0"));
  const json::Value deployment = GetObject(Deployment());
  const json::Value& variable =
      json::Items(json::Items(deployment, "spec.template.spec.containers").at(0), "env").at(0);
  ASSERT_EQ(json::Text(variable, "name"), "OPERATOR_CONDITION_NAME");
  const kube::Ref condition =
      Namespaced("operators.coreos.com/v2", "OperatorCondition", std::string(json::Text(variable, "value")));
  const auto say_upgradeable = [&](std::string_view truth) {
    kube::Call call = kube::MergePatch(
        condition, json::Serialize(Yaml(
                       fmt::format("{{spec: {{conditions: [{{type: Upgradeable, status: '{}', reason: Busy, "
                                   "message: migrating, lastTransitionTime: '2020-01-01T00:00:00Z'}}]}}}}",
                                   truth))));
    call.impersonate.name = fmt::format("system:serviceaccount:{0}:{0}", name);
    return Admin().Send(std::move(call));
  };
  ASSERT_OK(say_upgradeable("False"));
  bundles.push_back(Needing(Sample("1.1.0"), Library(), ">=1.0.0"));
  Serve(bundles);
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying", "migrating"));
  ASSERT_TRUE(AwaitQuiet()) << "it waits for an event, and does not poll";
  EXPECT_EQ(UidOf(Set(2)), "absent");

  ASSERT_OK(say_upgradeable("True"));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.1.0"));
  EXPECT_TRUE(AwaitGone(condition));
}

}  // namespace
}  // namespace chandler::test
