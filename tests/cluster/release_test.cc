#include <absl/cleanup/cleanup.h>

#include "libs/common/base/files.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"
#include "tests/support/registry/registry.h"

namespace chandler::test::release {
namespace {

using testing::HasSubstr;

// The running services, as their Helm release changes.
class ReleaseTest : public ExtensionTest {
 protected:
  // Files change under the running services; arguments take a restart.
  void Upgrade(std::string_view values) {
    const std::string path = ClusterDir() / "values.yaml";
    ASSERT_OK(WriteFile(path, values));
    is_changed_ = true;
    RunScript("cluster", {"up", "--secure"}, {"CHANDLER_HELM_FLAGS=--values " + path});
  }

  void TearDown() override {
    if (is_changed_) {
      Upgrade("{}");
      RunScript("cluster", {"restart"});
    }
    ExtensionTest::TearDown();
  }

  static std::string Shell(const std::string& script) {
    const Finished finished = test::Run({"bash", "-euo", "pipefail", "-c", R"(. "$0"; cd "$1"; )" + script,
                                         ClusterDir() / "env", SourceDir()});
    EXPECT_EQ(finished.exit_code, 0) << script << "\n" << finished.err;
    return finished.out;
  }

 private:
  bool is_changed_ = false;
};

TEST_F(ReleaseTest, AnotherResolverTakesOverFromAKilledLeaderAndServesTheCatalog) {
  Serve({Sample("1.0.0")});
  Start("resolver-2");
  const absl::Cleanup restore = [] {
    Start("resolver");
    Restart("resolver-2");  // It gives its Lease up, which a kill would not.
    Kill("resolver-2");
  };
  Kill("resolver");
  Serve({Sample("1.0.0"), Sample("1.1.0")});
  EXPECT_TRUE(AwaitCondition(CatalogRef(name), "Serving", "True Available"));
  EXPECT_TRUE(AwaitInstalled(Request(), "1.1.0"));
  EXPECT_THAT(GetHttp("resolver-2", "/metrics").value().body,
              HasSubstr(R"(leader_election_master_status{name="chandler-resolver"} 1)"));
}

TEST_F(ReleaseTest, EachRoleForCallersOpensItsOwnCallsAndNoOthers) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const TextMap opened = {{"catalog-reader", "catalogs\n"},
                          {"previewer", "catalogs\npreview\n"},
                          {"status-reader", "status\n"},
                          {"metrics-reader", "metrics\nmetrics\nmetrics\n"}};
  for (const auto& [role, calls] : opened) {
    EXPECT_EQ(Shell(fmt::format(R"sh(
      kubectl create serviceaccount {0} --namespace {1} >&2
      kubectl create clusterrolebinding {1}-{0} --clusterrole chandler-{0} --serviceaccount {1}:{0} >&2
      login="authorization: Bearer $(kubectl create token {0} --namespace {1} --audience chandler.dev)"
      call() {{ if grpcurl -cacert "$CHANDLER_SERVER_CA" -H "$login" "${{@:2}}" >&2; then echo "$1"; fi; }}
      call catalogs "$CHANDLER_RESOLVER" chandler.resolver.v1.ResolverService/ListCatalogs
      call status "$CHANDLER_STATUS" chandler.status.v1.StatusService/GetStatus
      refusal=$(call '' -d '{{"name": "{1}"}}' "$CHANDLER_RESOLVER" chandler.resolver.v1.ResolverService/Preview 2>&1)
      [[ $refusal == *'may not create clusterextensions'* ]] || echo preview
      for address in "$CHANDLER_WATCHER_HTTP" "$CHANDLER_RESOLVER_HTTP" "$CHANDLER_STATUS_HTTP"; do
        page=$(curl --silent --noproxy '*' --cacert "$CHANDLER_SERVER_CA" --header "$login" "https://$address/metrics")
        [[ $page != *'# TYPE chandler_build_info gauge'* ]] || echo metrics
      done
      kubectl delete clusterrolebinding {1}-{0} >&2)sh",
                                role, name)),
              calls)
        << role;
  }
}

TEST_F(ReleaseTest, MirrorsAndTheSignaturePolicyApplyWithoutARestart) {
  const std::string registry = ClusterEnv("CHANDLER_REGISTRY");
  const std::string image = PushCatalog(name, {Sample("1.0.0")});
  Upgrade(fmt::format(R"(registries:
  mirrors: [{{location: mapped.invalid, blocked: true, mirror: [{{location: "{}"}}]}}]
  signaturePolicy: {{default: [{{type: reject}}], transports: {{docker: {{mapped.invalid: [{{type: insecureAcceptAnything}}]}}}}}})",
                      registry));
  EXPECT_TRUE(AwaitCondition(ServeImage(name + "-direct", image), "Progressing", "", "reject"));
  EXPECT_TRUE(
      AwaitCondition(ServeImage(name, "mapped.invalid" + image.substr(registry.size())), "Serving", "True"));
}

TEST_F(ReleaseTest, TheProxyTlsAndClusterOperatorsFollowTheValuesAndTheLeastRightsAreEnough) {
  Upgrade(fmt::format(R"(
proxy: {{https: "http://127.0.0.1:{}"}}
tls: {{profile: custom, custom: {{version: TLSv1.3, ciphers: [TLS_AES_128_GCM_SHA256], curves: [X25519, prime256v1]}}}}
clusterOperators: [{{name: {}, reporters: [Disk]}}]
olmV0: {{enabled: false}}
status: {{mayWriteAnyClusterOperator: false}})",
                      FreeLoopbackPort(), name));
  const size_t log_start = std::filesystem::file_size(ClusterDir() / "status.log");
  RunScript("cluster", {"restart"}, {"https_proxy="});

  SampleBundle far = Sample("1.0.0");
  far.image = "far.invalid/bundle:1";
  Serve({far});
  EXPECT_TRUE(AwaitCondition(Request(), "Progressing", "True Retrying", "proxyconnect"));

  EXPECT_EQ(Shell(R"sh(
    for version in 1.2 1.3; do
      curl --silent --noproxy '*' --cacert "$CHANDLER_SERVER_CA" --tls-max $version "https://$CHANDLER_RESOLVER_HTTP/healthz" >&2 || continue
      echo $version
    done)sh"),
            "1.3\n");

  EXPECT_OK(CallRpc("status", "chandler.status.v1.StatusService/Report",
                    fmt::format(R"({{"cluster_operator": "{}", "reporter": "Disk", "result": 1}})", name))
                .status());
  EXPECT_TRUE(AwaitCondition(ClusterOperatorRef(name), "Available", "True"));
  EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Available", "True"));
  EXPECT_THAT(ReadFile(ClusterDir() / "status.log").value().substr(log_start),
              testing::Not(testing::ContainsRegex("may not|forbidden")));
  EXPECT_OK(DeleteObject(ClusterOperatorRef(name)));
}

TEST_F(ReleaseTest, OperatorsOutliveTheChartAndTheDocumentedClearingOfFinalizers) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const auto uids = [](const std::vector<kube::Ref>& refs) {
    std::vector<std::string> found;
    for (const kube::Ref& ref : refs) {
      const json::Value object = GetObject(ref);
      if (!object.is_null() && json::At(object, "metadata.deletionTimestamp").is_null())
        found.emplace_back(json::Text(object, "metadata.uid"));
    }
    return found;
  };
  const std::vector<kube::Ref> workload = {Deployment(), Crd(), CreateWidget()};
  std::vector<kube::Ref> records = {Extension(), Set(1), CatalogRef(name)};
  for (const json::Value& secret :
       ListObjects({kube::kSecretKind, "olmv1-system", "", "type=olm.operatorframework.io/object-data"})) {
    if (json::Serialize(json::At(secret, "metadata.ownerReferences")).find(name) != std::string::npos)
      records.push_back(
          {kube::kSecretKind, "olmv1-system", std::string(json::Text(secret, "metadata.name"))});
  }
  const std::vector<std::string> workload_uids = uids(workload);
  const std::vector<std::string> record_uids = uids(records);
  ASSERT_EQ(workload_uids.size(), 3);
  ASSERT_GT(record_uids.size(), 3);

  Shell("helm uninstall chandler --namespace olmv1-system --wait --timeout 60s");
  RunScript("cluster", {"stop", "watcher", "resolver", "status"});
  EXPECT_EQ(uids(records), record_uids);
  EXPECT_EQ(uids(workload), workload_uids);

  Shell(R"sh(eval "$(sed -n '/^for kind in/,/^done/p' docs/operating.md)")sh");
  for (const kube::Ref& ref : {Extension(), CatalogRef(name)}) EXPECT_OK(DeleteObject(ref));
  for (const kube::Ref& ref : records) EXPECT_TRUE(AwaitGone(ref));

  RunScript("cluster", {"up", "--secure"});
  EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Available", "True"));
  EXPECT_TRUE(AwaitQuiet());
  EXPECT_EQ(uids(workload), workload_uids);
  EXPECT_OK(DeleteObject(Crd()));
}

}  // namespace
}  // namespace chandler::test::release
