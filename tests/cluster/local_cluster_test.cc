#include <thread>

#include <httplib.h>

#include "libs/common/base/digest.h"
#include "libs/common/base/files.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"
#include "tests/support/cluster/objects.h"
#include "tests/support/cluster/samples.h"

namespace chandler::test {
namespace {

using LocalClusterTest = ClusterTest;

TEST_F(LocalClusterTest, TheStandInMarksEachGenerationAvailableUnlessItIsNeverReady) {
  for (const std::string_view name : {"never-ready", "fine"}) {
    ASSERT_OK(Apply(fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {0}, namespace: default}}
spec:
  selector: {{matchLabels: {{app: x}}}}
  template: {{metadata: {{labels: {{app: x}}}}, spec: {{containers: [{{name: c, image: {0}}}]}}}}
)",
                                name)));
  }
  const kube::Ref fine = {{"apps", "v1", "Deployment"}, "default", "fine"};
  ASSERT_TRUE(AwaitCondition(fine, "Available", "True"));
  ASSERT_OK(Patch(fine, "spec: {replicas: 3}"));
  EXPECT_TRUE(
      Await(fine, [](const json::Value& d) { return json::Integer(d, "status.readyReplicas") == 3; }));
  EXPECT_EQ(ConditionOf(GetObject({fine.gvk, "default", "never-ready"}), "Available"), "absent");
}

TEST_F(LocalClusterTest, TheStandInMarksIssuersReadyOnceTheKindExists) {
  ASSERT_OK(Apply(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: issuers.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: Issuer, plural: issuers}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: one, namespace: default}}
)"));
  EXPECT_TRUE(AwaitCondition({{"cert-manager.io", "v1", "Issuer"}, "default", "one"}, "Ready", "True"));
  const kube::Ref crd = {kube::kCrdKind, "", "issuers.cert-manager.io"};
  ASSERT_OK(DeleteObject(crd));
  EXPECT_TRUE(AwaitGone(crd));
}

TEST_F(LocalClusterTest, EqualFoldersArePushedAsEqualImages) {
  const std::string first = PushBundle({.package = "pushed", .version = "1.0.0"});
  EXPECT_THAT(first, testing::StartsWith(ClusterEnv("CHANDLER_REGISTRY") + "/bundles/pushed@sha256:"));
  EXPECT_EQ(PushBundle({.package = "pushed", .version = "1.0.0"}), first);
  EXPECT_NE(PushBundle({.package = "pushed", .version = "1.0.1"}), first);
  EXPECT_THAT(PushCatalog("pushed", {{.package = "pushed", .version = "1.0.0"}}),
              testing::EndsWith(":latest"));
}

TEST(ScriptsTest, WithoutSecureTheServicesAnswerInPlaintextAndInstallTheirOwnCrds) {
  const TempDir folder = TempDir::Create().value();
  const Finished finished = test::Run({"env", "CHANDLER_CLUSTER_DIR=" + folder.path().string(),
                                       "CHANDLER_BUILD_DIR=" + BuildDir().string(), "bash", "-ec", R"(
    trap '"$0" down' EXIT
    "$0" up --owner $$
    . "$CHANDLER_CLUSTER_DIR/env"
    kubectl wait clusteroperator/chandler --for condition=Available --timeout 60s
    grpcurl -plaintext "$CHANDLER_RESOLVER" list
    chandler status --reporters
    ! "$0" up --secure)",
                                       SourceDir() / "scripts/cluster"});
  EXPECT_EQ(finished.exit_code, 0) << finished.err;
  EXPECT_THAT(finished.out,
              testing::AllOf(testing::HasSubstr("ResolverService"), testing::HasSubstr("ResolverAvailable")));
  EXPECT_THAT(finished.err, testing::HasSubstr("runs without --secure"));
}

TEST(ScriptsTest, DownSparesAProcessThatOnlyHasTheSamePid) {
  const TempDir folder = TempDir::Create().value();
  ASSERT_OK(WriteFile(folder.path() / "state/etcd.birth", "of an earlier process\n"));
  const Finished finished = test::Run({"bash", "-c", R"(
    sleep 60 &
    echo $! >"$1/etcd.pid"
    CHANDLER_CLUSTER_DIR=$1 "$0" down
    kill -TERM $!
    wait $!)",
                                       SourceDir() / "scripts/cluster", folder.path()});
  EXPECT_EQ(finished.exit_code, 128 + SIGTERM) << finished.err;
}

TEST(ScriptsTest, ADownloadIsInstalledOnlyIfItMatchesItsPublishedChecksum) {
  const TempDir site = TempDir::Create().value();
  ASSERT_OK(WriteFile(site.path() / "tool", "program"));
  ASSERT_EQ(test::Run({"tar", "-czf", site.path() / "tool.tgz", "-C", site.path(), "tool"}).exit_code, 0);
  const std::string archive_sum = Sha256Hex(ReadFile(site.path() / "tool.tgz").value());
  ASSERT_OK(WriteFile(site.path() / "bare", Sha256Hex("program")));
  ASSERT_OK(
      WriteFile(site.path() / "list", fmt::format("{}  other\n{}  tool.tgz\n", Sha256Hex(""), archive_sum)));
  httplib::Server server;
  server.set_mount_point("/", site.path());
  const std::string base = fmt::format("http://127.0.0.1:{}/", server.bind_to_any_port("127.0.0.1"));
  const std::jthread serving([&] { server.listen_after_bind(); });

  struct Case {
    std::string file, checksums, member, error;
  };
  const std::vector<Case> cases = {
      {"tool", "bare", "", ""},
      {"tool.tgz", "list", "tool", ""},
      {"tool.tgz", "bare", "tool", "does not match the checksum"},
      {"tool", "list", "", "does not match the checksum"},
      {"tool", "missing", "", "404"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.file + " by " + c.checksums);
    const TempDir cache = TempDir::Create().value();
    const Finished finished = test::Run(
        {"env", "XDG_CACHE_HOME=" + cache.path().string(), "bash", "-c",
         R"(. "$0/common.sh"; . "$0/tools.sh"; mkdir -p "$tools_dir/bin"; from_url tool "$@" || exit)",
         SourceDir() / "scripts/lib", base + c.file, base + c.checksums, c.member});
    EXPECT_EQ(finished.exit_code == 0, c.error.empty());
    EXPECT_THAT(finished.err, testing::HasSubstr(c.error));
    EXPECT_EQ(ReadFile(cache.path() / "chandler/tools/bin/tool").value_or("none"),
              c.error.empty() ? "program" : "none");
  }
  server.stop();
}

}  // namespace
}  // namespace chandler::test
