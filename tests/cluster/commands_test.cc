#include "tests/cluster/command_fixture.h"

namespace chandler::test {
namespace {

class ExtensionCommandTest : public CommandTest {
 protected:
  Finished InstallWith(Words options) const {
    options.insert(options.begin(), {"install", name, "-n", name, "-c", name});
    return Command(options);
  }

  std::string InstalledVersion() const {
    return std::string(json::Text(GetObject(Extension()), "status.install.bundle.version"));
  }
  // Makes `object`, in YAML, one of the first revision's own, since a sample bundle cannot hold its kind.
  void AddToInventory(std::string_view object) const {
    json::Value added = Yaml(object);
    json::Edit(added, "metadata.labels")["chandler.dev/owner-uid"] = UidOf(Extension());
    ASSERT_OK(ApplyObject(added));
    const kube::Ref ref = RefOf(added);
    json::Value inventory =
        Yaml(json::TextMembers(GetObject(Set(1)), "metadata.annotations").at("chandler.dev/inventory"));
    inventory.at(0).as_array().push_back(json::ToArray({"v1", ref.gvk.kind, ref.ns, ref.name}));
    const std::string text = json::Serialize(inventory);
    json::Value patch;
    json::Edit(patch, "spec.template.metadata.annotations")["chandler.dev/inventory"] = text;
    ASSERT_OK(Patch({{Set(1).gvk.group, "v1", "ClusterObjectDeployment"}, "", name}, json::Serialize(patch)));
    ASSERT_TRUE(Await(Set(1), [&](const json::Value& set) {
      return Lookup(json::TextMembers(set, "metadata.annotations"), "chandler.dev/inventory") == text;
    }));
  }

  TextMap Annotations() const { return json::TextMembers(GetObject(Extension()), "metadata.annotations"); }
};

TEST_F(ExtensionCommandTest, InstallsUpgradesAndListsAndEachWaitsForItsOwnOutcome) {
  Serve({Sample("1.0.0"), Sample("1.1.0"), Sample("1.2.0"), Sample("2.0.0")},
        "{schema: olm.deprecations, package: " + name +
            ", entries: [{reference: {schema: olm.package}, message: Gone.}]}");
  const Finished installed = InstallWith({"--version", "1.0.0"});
  ASSERT_TRUE(Ended(installed, 0, name + " is at 1.0.0.\n"));
  EXPECT_THAT(installed.err, testing::HasSubstr("deprecated: Gone."));
  EXPECT_THAT(installed.err, testing::Not(testing::HasSubstr("\r")));
  EXPECT_TRUE(Ended(InstallWith({"--version", "1.0.0"}), 0, "is at 1.0.0."));
  EXPECT_TRUE(Ended(InstallWith({"--version", "2.0.0"}), 1, "exists with other settings"));

  EXPECT_EQ(Command({"upgrade", name, "--version=1.x", "--dry-run"}).out,
            "Would change " + name +
                ":\n- spec.source.catalog.version: \"1.0.0\"\n+ spec.source.catalog.version: \"1.x\"\n");
  const json::Value manifest = Yaml(Command({"upgrade", name, "--version=1.x", "--dry-run", "-oyaml"}).out);
  EXPECT_EQ(json::At(manifest, "metadata"), Yaml("{name: " + name + "}"));
  EXPECT_EQ(json::Text(manifest, "spec.source.catalog.version"), "1.x");
  EXPECT_TRUE(json::At(manifest, "status").is_null());
  EXPECT_EQ(json::Integer(GetObject(Extension()), "metadata.generation"), 1);

  EXPECT_TRUE(Ended(Command({"upgrade", name, "--version=1.x"}), 0,
                    "is at 1.2.0.\n2.0.0 is outside its version range"));
  EXPECT_THAT(Command({"list", "-n", name}).out,
              testing::EndsWith("1.2.0    Installed  2.0.0 (OutsideRange)  package\n"));
  EXPECT_EQ(Command({"list", "-n", "elsewhere"}).out, "No extensions.\n");

  ASSERT_OK(WriteFile(scratch.path() / "config", "nonsense: 1"));
  EXPECT_TRUE(
      Ended(Command({"upgrade", name, "--config", scratch.path() / "config"}), 1, "InvalidConfiguration: "));
  const Finished latest = CommandOnTerminal({"upgrade", name, "--config", "/dev/null", "--latest"}, "");
  EXPECT_TRUE(Ended(latest, 0, "\r\x1b[K" + name + " is at 2.0.0."));

  Words plugin = Environment({fmt::format("PATH={}/bin", BuildDir().string())});
  plugin.insert(plugin.end(), {ClusterDir() / "state/bin/kubectl", "chandler", "uninstall", name});
  EXPECT_EQ(test::Run(plugin).out, "Uninstalled " + name + ".\n");
  EXPECT_TRUE(GetObject(Crd()).is_null());
  EXPECT_TRUE(Ended(Command({"history", name}), 1, "there is no extension"));
}

TEST_F(ExtensionCommandTest, AnInstallThatCannotSucceedSaysWhy) {
  Serve({Sample("1.0.0")});
  const kube::Ref ns = {{"", "v1", "Namespace"}, "", name + "-new"};
  EXPECT_TRUE(Ended(Command({"install", name, "-n", ns.name}), 1, "add --create-namespace"));
  const std::string long_range = ">=1.0.0-" + std::string(64, 'a');  // Only the API server refuses it.
  EXPECT_TRUE(Ended(Command({"install", name, "-n", ns.name, "--create-namespace", "--version", long_range}),
                    2, "is invalid"));
  EXPECT_TRUE(GetObject(ns).is_null());
  EXPECT_TRUE(GetObject(Extension()).is_null());

  EXPECT_TRUE(
      Ended(Command({"install", name, "-n", ns.name, "--create-namespace", "--version=3.x", "--no-wait"}), 0,
            "is stored"));
  EXPECT_FALSE(GetObject(ns).is_null());
  ASSERT_TRUE(AwaitCondition(Extension(), "Progressing", "True Retrying"));
  EXPECT_TRUE(Ended(Command({"upgrade", name, "--timeout=100ms"}), 1,
                    "error: " + name + ": Retrying: no bundles found"));
}

TEST_F(ExtensionCommandTest, ApprovesAndRollsBackABadRelease) {
  const std::vector<SampleBundle> good = {Sample("1.0.0"), Sample("1.1.0")};
  Serve(good);
  ASSERT_TRUE(Ended(InstallWith({"--version=1.0.0", "--approval=manual"}), 0));
  EXPECT_TRUE(Ended(Command({"approve", name}), 1, "no upgrade of"));
  EXPECT_TRUE(Ended(Command({"rollback", name}), 1, "no earlier version"));
  EXPECT_TRUE(Ended(Command({"upgrade", name, "--latest"}), 0, "is at 1.0.0.\n1.1.0 awaits approval"));
  EXPECT_TRUE(Ended(Command({"approve", name, "1.x"}), 2, "not a whole version"));
  EXPECT_TRUE(Ended(Command({"approve", name, "--dry-run", "-oyaml"}), 0,
                    "chandler.dev/approved-version: \"1.1.0\""));
  EXPECT_TRUE(Ended(Command({"approve", name, "--dry-run"}), 0,
                    R"(+ metadata.annotations["chandler.dev/approved-version"]: "1.1.0")"));
  EXPECT_FALSE(Annotations().contains("chandler.dev/approved-version"));
  EXPECT_TRUE(Ended(Command({"approve", name, "7.0.0", "--timeout=100ms"}), 1, "leads from 1.0.0 to 7.0.0"));
  ASSERT_TRUE(Ended(Command({"approve", name}), 0, "is at 1.1.0."));

  Serve({good[0], good[1], NeverReady(Sample("1.2.0"))});
  ASSERT_TRUE(AwaitCondition(Extension(), "UpgradeAvailable", "True AwaitingApproval"));
  EXPECT_TRUE(Ended(Command({"approve", name, "--timeout=100ms"}), 1, "Stopped waiting"));
  ASSERT_TRUE(AwaitCondition(Set(3), "Available", "False"));
  EXPECT_TRUE(Ended(Command({"rollback", name, "0.9.0"}), 1, "no revision of"));
  ASSERT_TRUE(Ended(Command({"rollback", name}), 0, "is at 1.1.0.\nIt stays there"));
  EXPECT_TRUE(Ended(Command({"approve", name, "1.2.0"}), 1, "by a rollback"));
  EXPECT_THAT(Command({"history", name}).out,
              testing::ContainsRegex("1 +1.0.0 +Superseded.*\n2 +1.1.0 +Superseded.*\n3 +1.2.0 +Abandoned.*\n"
                                     "4 +1.1.0 +Installed .*rollback from 1.2.0\n"));
  ASSERT_TRUE(Ended(Command({"rollback", name}), 0, "is at 1.0.0."));
  EXPECT_EQ(InstalledVersion(), "1.0.0");
  EXPECT_TRUE(Ended(Command({"upgrade", name}), 0, "is at 1.0.0.\n1.1.0 awaits approval"));
  EXPECT_TRUE(Ended(Command({"upgrade", name, "--version=<1.2", "--approval=automatic"}), 0, "is at 1.1.0."));
  EXPECT_THAT(Annotations(), testing::IsEmpty());
}

TEST_F(ExtensionCommandTest, ARefusedRollbackIsWithdrawn) {
  std::vector<SampleBundle> bundles = {Sample("1.0.0"), Sample("2.0.0")};
  for (SampleBundle& bundle : bundles) bundle.with_crd = false;
  bundles[0].extra_manifests.push_back(CrdManifest(name, "Gadget", CrdVersion("v1", "")));
  bundles[1].extra_manifests.push_back(
      CrdManifest(name, "Gadget", CrdVersion("v1", "", false, false) + "," + CrdVersion("v2", "")));
  ASSERT_TRUE(Install({bundles[0]}, "{install: {preflight: {crdUpgradeSafety: {enforcement: None}}}}"));
  Serve(bundles);
  ASSERT_TRUE(AwaitInstalled(Extension(), "2.0.0"));
  EXPECT_TRUE(Ended(Command({"rollback", name}), 1, "Blocked: cannot roll back to 1.0.0: "));
  EXPECT_THAT(Annotations(), testing::IsEmpty());
}

TEST_F(ExtensionCommandTest, UninstallKeepsDataAndDeletesItOnlyAfterCountingAndAsking) {
  SampleBundle bundle = Sample("1.0.0");
  bundle.extra_manifests.push_back(CrdManifest(name, "Gadget", CrdVersion("v1", "")));
  ASSERT_TRUE(Install({bundle}));
  const kube::Ref widget = CreateWidget();
  CreateWidget("{name: second}");
  const std::string counted = "CustomResourceDefinition  " + Crd().name + "  2 instances";
  EXPECT_TRUE(Ended(Command({"uninstall", name, "--dry-run"}), 0, "To be kept:\n  " + counted));
  EXPECT_TRUE(Ended(Command({"uninstall", name}), 0, "to take back:\n  " + counted));
  EXPECT_TRUE(GetObject(Extension()).is_null());
  ASSERT_TRUE(Ended(InstallWith({}), 0));

  AddToInventory("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "-own}}");
  const std::string storage = "accessModes: [ReadWriteOnce], ";
  AddToInventory("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk, namespace: " + name +
                 "}, spec: {" + storage + "resources: {requests: {storage: 1}}}}");
  AddToInventory("{apiVersion: v1, kind: PersistentVolume, metadata: {name: " + name + "}, spec: {" +
                 storage + "capacity: {storage: 1}, hostPath: {path: /nonexistent}}}");
  EXPECT_TRUE(Ended(Command({"uninstall", name, "--delete-data", "--dry-run"}), 0,
                    "In all: 2 custom resources, 1 namespace, 1 volume and 1 claim."));
  ASSERT_OK(Patch({{"", "v1", "Namespace"}, "", name + "-own"},
                  "{metadata: {labels: {chandler.dev/owner-uid: other}}}"));
  EXPECT_TRUE(Ended(Command({"uninstall", name, "--delete-data", "--dry-run"}), 0, " 0 namespaces"));
  EXPECT_TRUE(Ended(Command({"uninstall", name, "--delete-data"}), 2, "give --yes"));
  EXPECT_TRUE(Ended(CommandOnTerminal({"uninstall", name, "--delete-data"}, "\n"), 1, counted));
  // Somebody who may mark it but not delete it must not leave the mark.
  GrantGroup("[{apiGroups: [olm.operatorframework.io], resources: ['*'], verbs: [get, list, patch]}]");
  EXPECT_TRUE(Eventually([&] {
    return Ended(Command({"uninstall", name, "--delete-data", "-y", "--as=jo", "--as-group", name}), 2,
                 "cannot delete");
  }));
  EXPECT_THAT(Annotations(), testing::IsEmpty());
  ASSERT_OK(Patch(Extension(), "{metadata: {annotations: {chandler.dev/uninstall: DeleteData}}}"));
  EXPECT_TRUE(Ended(Command({"uninstall", name}), 2, "its data goes with it"));
  ASSERT_OK(Patch(Extension(), "{metadata: {annotations: null}}"));
  EXPECT_FALSE(GetObject(widget).is_null());

  EXPECT_TRUE(Ended(CommandOnTerminal({"uninstall", name, "--delete-data"}, "y\n"), 0, "Uninstalled"));
  EXPECT_TRUE(GetObject(Namespaced("v1", "PersistentVolumeClaim", "disk")).is_null());
  EXPECT_TRUE(GetObject(Crd()).is_null());
}

}  // namespace
}  // namespace chandler::test
