#include <unistd.h>

#include "tests/cluster/extension_fixture.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"

namespace chandler::test::chart {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Helm against a control plane of the suite's own, on which nothing of Chandler runs.
class ChartTest : public testing::Test {
 protected:
  static std::filesystem::path Folder() { return BuildDir() / "chart-cluster"; }

  static void Cluster(const std::vector<std::string>& arguments) {
    RunScript("cluster", arguments, {"CHANDLER_CLUSTER_DIR=" + Folder().string()});
  }

  static void SetUpTestSuite() {
    Cluster({"down"});
    Cluster({"up", "--secure", "--control-plane", "--owner", std::to_string(getpid())});
    Shell(
        "kubectl create namespace chandler-system\n"
        "kubectl label namespace chandler-system pod-security.kubernetes.io/enforce=restricted");
  }

  static void TearDownTestSuite() { Cluster({"down"}); }

  void TearDown() override { Shell("helm uninstall chandler --ignore-not-found; kubectl delete crd --all"); }

  // In `script`, `chart VERB` runs Helm on the chart, and `stand_in GROUP KIND SCOPE` installs a CRD.
  static Finished Try(const std::string& script, std::string_view input = {}) {
    constexpr char kPrelude[] = R"sh(
      set -euo pipefail
      . "$0/env"
      export KUBECACHEDIR=$(mktemp -d "$0/state/cache.XXXXXX") HELM_NAMESPACE=chandler-system
      folder=$1
      chart() { helm "$1" chandler "$folder" --set image.repository=localhost/chandler "${@:2}"; }
      get() { kubectl get --namespace chandler-system "$@"; }
      stand_in() {
        kubectl apply --server-side --field-manager helm --filename - <<<"---
          {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ${2,,}s.$1},
           spec: {group: $1, scope: $3, names: {kind: $2, plural: ${2,,}s}, versions: [{name: v1, served: true,
             storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}"
        until kubectl get "${2,,}s.$1"; do sleep 0.1; done
      }
      eval "$2")sh";
    return test::Run(
        {"timeout", "120", "bash", "-c", kPrelude, Folder(), SourceDir() / "deploy/helm/chandler", script},
        input);
  }

  static std::string Shell(const std::string& script, std::string_view input = {}) {
    const Finished finished = Try(script, input);
    EXPECT_EQ(finished.exit_code, 0) << script << "\n" << finished.err;
    return finished.out;
  }

  static json::Value Get(const std::string& object) { return Yaml(Shell("get --output json " + object)); }
};

TEST_F(ChartTest, InstallsUpgradesRollsBackAndLeavesCrdsAndCatalogs) {
  const std::string catalog = " --set catalogs.one.image=localhost/one:1";
  const std::string pairs =
      "get secrets --selector app.kubernetes.io/name=chandler --output json | "
      "jq '.items | map({(.metadata.name): .data[\"tls.crt\"]}) | add'";
  Shell("chart install" + catalog);
  const json::Value first = Yaml(Shell(pairs));
  ASSERT_EQ(json::Members(first).size(), 4);
  const std::string lasting = "get crds,clustercatalogs --output jsonpath='{.items[*].metadata.uid}'";
  const std::string uids = Shell(lasting);
  EXPECT_EQ(Split(uids, ' ').size(), 10);

  // One pair is lost, one is due, and one is neither.
  Shell(
      "kubectl delete secret --namespace chandler-system chandler-status-tls\n"
      "kubectl patch secret --namespace chandler-system chandler-watcher-tls --field-manager helm --patch "
      R"('{"metadata": {"annotations": {"chandler.dev/renew-after": "1"}}}')");
  Shell("chart upgrade --force-conflicts --set catalogs.one.priority=1000000,watcher.replicas=1" + catalog);
  const json::Value second = Yaml(Shell(pairs));
  for (const std::string name : {"chandler-ca", "chandler-resolver-tls"})
    EXPECT_EQ(second.at(name), first.at(name));
  for (const std::string name : {"chandler-status-tls", "chandler-watcher-tls"})
    EXPECT_NE(second.at(name), first.at(name));
  EXPECT_THAT(Shell(R"sh(
    get secret chandler-status-tls --output jsonpath='{.data.tls\.crt}' | base64 --decode |
      openssl verify -verify_hostname chandler-status.chandler-system.svc \
        -CAfile <(get configmap chandler-ca --output jsonpath='{.data.ca\.crt}'))sh"),
              HasSubstr("OK"));
  EXPECT_EQ(json::Integer(Get("clustercatalog/one"), "spec.priority"), 1'000'000);
  EXPECT_THAT(Shell("get poddisruptionbudgets"),
              AllOf(HasSubstr("chandler-status"), Not(HasSubstr("chandler-watcher"))));

  Shell("helm rollback chandler 1; get clusteroperator/chandler poddisruptionbudget/chandler-watcher");
  Shell(
      R"(kubectl patch clustercatalog one --type merge --patch '{"metadata": {"finalizers": ["a.example.com/b"]}}')");
  Shell("helm uninstall chandler --wait --timeout 30s");
  EXPECT_EQ(Shell(lasting), uids);
  EXPECT_TRUE(json::At(Get("clustercatalog/one"), "metadata.deletionTimestamp").is_null());
  EXPECT_EQ(Shell("get deployments,secrets,rolebindings,clusterroles,clusterrolebindings,clusteroperators "
                  "--all-namespaces "
                  "--selector app.kubernetes.io/name=chandler --output name"),
            "");
  Shell(R"(kubectl patch clustercatalog one --type merge --patch '{"metadata": {"finalizers": null}}')");
}

TEST_F(ChartTest, WhatOlmAndOpenShiftMadeStaysUntouched) {
  Shell(R"sh(
    stand_in config.openshift.io ClusterOperator Cluster
    stand_in olm.operatorframework.io ClusterCatalog Cluster
    stand_in olm.operatorframework.io ClusterExtension Cluster
    kubectl create --filename - <<<'{"apiVersion": "olm.operatorframework.io/v1", "kind": "ClusterCatalog", "metadata": {"name": "theirs"}}'
    kubectl create --filename - <<<'{"apiVersion": "config.openshift.io/v1", "kind": "ClusterOperator", "metadata": {"name": "theirs"}}')sh");
  const std::string theirs =
      "get crd/clusteroperators.config.openshift.io crd/cluster{catalog,extension}s.olm.operatorframework.io "
      "clustercatalog/theirs clusteroperator/theirs --output yaml";
  const std::string before = Shell(theirs);
  constexpr char kValues[] = R"(
catalogs: {theirs: {image: "localhost/a:1"}, ours: {image: "localhost/b:1"}}
clusterOperators: [{name: theirs, reporters: [A]}, {name: ours, reporters: [{name: B, errorLimit: 10m}]}])";
  EXPECT_THAT(Shell("chart install --values -", kValues),
              HasSubstr("ClusterCatalog theirs is not this release's"));
  Shell("chart upgrade --values -", kValues);
  Shell(
      "get clustercatalog/ours clusteroperator/{ours,chandler} "
      "crd/clusterobjectsets.olm.operatorframework.io");
  Shell("helm uninstall chandler");
  EXPECT_EQ(Shell(theirs), before);
  EXPECT_THAT(Shell("chart template"),
              AllOf(HasSubstr("kind: ClusterOperator"), Not(HasSubstr("kind: CustomResourceDefinition")),
                    Not(HasSubstr("helm.sh/hook"))));
}

TEST_F(ChartTest, PodsAreRestrictedAndAccountsHaveOnlyTheirRights) {
  Shell("chart install --values -", R"(
ipv6: true
image: {pullSecrets: [login], digest: "sha256:)" +
                                        std::string(64, 'a') + R"("}
registries: {caConfigMaps: [company], certificateSecrets: [client]}
tolerations: [{operator: Exists}]
podLabels: {team: platform}
resolver: {extraArgs: [--caller-rate=10], resources: {limits: {memory: 1Gi}}})");
  const auto admit = [](std::string_view service, std::string_view change) {
    return Try(fmt::format(R"(get deployment chandler-{} --output json |
      jq '.spec.template + {{apiVersion: "v1", kind: "Pod"}} | .metadata.name = "trial" | {}' |
      kubectl create --namespace chandler-system --dry-run=server --filename -)",
                           service, change));
  };
  for (const std::string_view service : {"watcher", "resolver", "status"}) {
    const Finished admitted = admit(service, ".");
    EXPECT_EQ(admitted.exit_code, 0) << admitted.err;
  }
  EXPECT_THAT(admit("status", "del(.spec.securityContext)").err, HasSubstr("violates PodSecurity"));

  struct Case {
    std::string account, action;
    bool is_allowed;
  };
  const std::vector<Case> cases = {
      {"watcher", "watch secrets", true},
      {"watcher", "create configmaps", false},
      {"watcher", "get pods --subresource exec", false},
      {"watcher", "get configmaps/extension-apiserver-authentication --namespace kube-system", true},
      {"status", "get configmaps/extension-apiserver-authentication --namespace kube-system", true},
      {"status", "patch clusteroperators/chandler --subresource status", true},
      {"status", "patch clusteroperators/etcd --subresource status", false},
      {"status", "list secrets", false},
      {"status", "patch deployments", false},
      {"status", "bind clusterroles", false},
      {"status", "create crds", false},
      {"status", "watch leases/chandler-status", true},
      {"status", "update leases/chandler-resolver", false},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(Try(fmt::format("kubectl auth can-i --namespace chandler-system --as "
                              "system:serviceaccount:chandler-system:chandler-{} {}",
                              c.account, c.action))
                  .out,
              c.is_allowed ? "yes\n" : "no\n")
        << c.account << " " << c.action;
  }
}

TEST_F(ChartTest, NoNetworkRuleAdmitsEverybody) {
  const std::string open_ports =
      "get networkpolicy chandler-resolver --output jsonpath='{.spec.ingress[*].ports[*].port}'";
  Shell("chart install");
  EXPECT_EQ(Shell(open_ports), "7476 7472 7473");
  Shell("chart upgrade --values -", "networkPolicy: {clients: [], prometheusNamespaces: []}");
  EXPECT_EQ(Shell(open_ports), "");
  EXPECT_EQ(
      Shell(
          "get networkpolicies --output json | jq -c '[.items[].spec.ingress[]? | has(\"from\")] | unique'"),
      "[true]\n");
}

TEST_F(ChartTest, CertManagerAndOpenShiftAreAskedForWhatThePodsMount) {
  const std::string mounted =
      "get deployment chandler-resolver --output json | "
      "jq -cS '.spec.template.spec.volumes[] | select(.name == \"tls\").projected.sources'";
  Shell(
      "stand_in cert-manager.io Issuer Namespaced; stand_in cert-manager.io Certificate Namespaced\n"
      "chart install --set tls.provider=cert-manager");
  EXPECT_EQ(Yaml(Shell(mounted)), Yaml("[{secret: {name: chandler-resolver-tls}}]"));
  const json::Value certificate = Get("certificate/chandler-resolver");
  EXPECT_EQ(json::Text(certificate, "spec.secretName"), "chandler-resolver-tls");
  EXPECT_THAT(json::Texts(certificate, "spec.dnsNames"),
              testing::Contains("chandler-resolver.chandler-system.svc"));
  EXPECT_EQ(json::Text(Get(fmt::format("issuer/{}", json::Text(certificate, "spec.issuerRef.name"))),
                       "spec.ca.secretName"),
            json::Text(Get("certificate/chandler-ca"), "spec.secretName"));
  EXPECT_EQ(Shell("get secrets --selector app.kubernetes.io/name=chandler --output name"), "");

  Shell(
      "chart upgrade --set "
      "tls.provider=cert-manager,tls.issuerRef.name=company,tls.issuerRef.kind=ClusterIssuer");
  EXPECT_EQ(json::Text(Get("certificate/chandler-status"), "spec.issuerRef.name"), "company");
  EXPECT_EQ(Shell("get issuers --output name"), "");

  Shell("chart upgrade --set tls.provider=openshift-service-ca");
  EXPECT_EQ(Yaml(Shell(mounted)), Yaml("[{secret: {name: chandler-resolver-tls}}, {configMap: {name: "
                                       "chandler-ca, items: [{key: service-ca.crt, path: ca.crt}]}}]"));
  EXPECT_THAT(
      Shell("get service/chandler-resolver configmap/chandler-ca deployment/chandler-resolver --output yaml"),
      AllOf(HasSubstr("service.beta.openshift.io/serving-cert-secret-name: chandler-resolver-tls"),
            HasSubstr("service.beta.openshift.io/inject-cabundle: \"true\""),
            HasSubstr("--cert-provider=openshift-service-ca"), Not(HasSubstr("runAsUser"))));
}

TEST_F(ChartTest, TheDocumentedValuesAreTakenAndBadOnesAreRefusedByName) {
  Shell(
      R"(sed -n '/^```yaml/,/^```$/{/^```/!p}' "$folder/../../../docs/operating.md" | chart install --values -)");
  EXPECT_EQ(json::Integer(Get("clustercatalog/platform"), "spec.source.image.pollIntervalMinutes"), 10);
  EXPECT_THAT(Shell("get serviceaccount chandler-resolver --output yaml"), HasSubstr("name: registry-login"));

  const TextMap cases = {
      {"catalog: {}", "catalog"},
      {"catalogs: {a: {priority: 1}}", "/catalogs/a"},
      {"catalogs: {a: {image: short}}", "/catalogs/a/image"},
      {"image: {digest: latest}", "/image/digest"},
      {"registries: {globalPullSecret: only-a-name}", "/registries/globalPullSecret"},
      {"registries: {cas: {a: /a/path.crt}}", "/registries/cas/a"},
      {"registries: {mirrors: [{location: a, mirrors: []}]}", "/registries/mirrors/0"},
      {"registries: {signaturePolicy: {default: []}}", "/registries/signaturePolicy/default"},
      {"proxy: {https: 'a b'}", "/proxy/https"},
      {"tls: {provider: none}", "/tls/provider"},
      {"tls: {custom: {version: TLSv1.3}}", "/tls/custom"},
      {"clusterOperators: [{name: a, reporters: [lower]}]", "/clusterOperators/0/reporters/0"},
      {"resolver: {replicas: -1}", "/resolver/replicas"},
      {"monitoring: {alerts: true}", "/monitoring/alerts"},
  };
  for (const auto& [values, part] : cases) {
    EXPECT_THAT(Try("chart template --values -", values).err, AllOf(HasSubstr("schema"), HasSubstr(part)))
        << values;
  }
  EXPECT_THAT(Try("chart template --set image.repository=").err, HasSubstr("set image.repository"));
}

}  // namespace
}  // namespace chandler::test::chart
