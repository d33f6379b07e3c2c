#include "tests/cluster/command_fixture.h"
#include "tests/cluster/relays.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

class TunnelTest : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    ASSERT_OK(Apply(fmt::format("{{apiVersion: v1, kind: Node, metadata: {{name: {}}}}}", name)));
    ASSERT_OK(Patch(Node(),
                    fmt::format("{{status: {{addresses: [{{type: InternalIP, address: 127.0.0.1}}], "
                                "daemonEndpoints: {{kubeletEndpoint: {{Port: {}}}}}}}}}",
                                kubelet.port()),
                    "status"));
  }

  void TearDown() override {
    for (const kube::Ref& ref : made_) {
      kube::Call call = kube::Delete(ref, UidOf(ref));
      call.body = R"({"gracePeriodSeconds": 0})";  // No kubelet would confirm it.
      EXPECT_OK(Admin().Send(std::move(call)));
    }
    EXPECT_OK(DeleteObject(Node()));
    CommandTest::TearDown();
  }

  kube::Ref Node() const { return {{"", "v1", "Node"}, "", name}; }

  // A Service of the component, and a pod behind it whose port is that of `address`.
  void Expose(const std::string& ns, const std::string& component, const std::string& pod,
              const std::string& address, bool ready = true) {
    ASSERT_OK(Apply(fmt::format("{{apiVersion: v1, kind: Namespace, metadata: {{name: {}}}}}", ns)));
    ASSERT_TRUE(AwaitPresent({{"", "v1", "ServiceAccount"}, ns, "default"}));
    ASSERT_OK(Apply(fmt::format(R"(
{{apiVersion: v1, kind: Service, spec: {{selector: {{app: {1}}}, ports: [{{name: grpc, port: 1, targetPort: rpc}}]}},
  metadata: {{namespace: {0}, name: {2}, labels: {{app.kubernetes.io/name: chandler, app.kubernetes.io/component: {1}}}}}}}
---
{{apiVersion: v1, kind: Pod, metadata: {{namespace: {0}, name: {2}, labels: {{app: {1}}}}},
  spec: {{nodeName: {3}, containers: [{{name: main, image: example.invalid/x, ports: [{{name: rpc, containerPort: {4}}}]}}]}}}})",
                                ns, component, pod, name, Split(address, ':').back())));
    made_.insert(made_.end(), {{{"", "v1", "Service"}, ns, pod}, {{"", "v1", "Pod"}, ns, pod}});
    ASSERT_OK(Patch(
        made_.back(),
        fmt::format("{{status: {{conditions: [{{type: Ready, status: '{}'}}]}}}}", ready ? "True" : "False"),
        "status"));
  }

  const Relay kubelet{Relay::kKubelet};

 private:
  std::vector<kube::Ref> made_;
};

TEST_F(TunnelTest, CommandsReachTheServicesThroughTheApiServer) {
  Serve({Sample("1.0.0")});
  Expose("chandler-system", "resolver", "a-unready", ClusterEnv("CHANDLER_STATUS"), /*ready=*/false);
  EXPECT_TRUE(Ended(Command({"resolve", name}), 2, "has no ready pod"));
  Expose("chandler-system", "resolver", "b-resolver", ClusterEnv("CHANDLER_RESOLVER"));
  Expose("chandler-system", "status", "status", ClusterEnv("CHANDLER_STATUS"));
  const Words private_tmp = {"TMPDIR=" + (scratch.path() / "t m%p").string()};
  EXPECT_TRUE(Ended(Command({"resolve", name}, private_tmp), 2, "$TMPDIR"));
  create_directory(scratch.path() / "t m%p");
  EXPECT_TRUE(Ended(Command({"resolve", name}, private_tmp), 0, name + ".v1.0.0"));
  EXPECT_TRUE(is_empty(scratch.path() / "t m%p"));
  EXPECT_TRUE(Ended(Command({"resolve", name, "--version=3"}), 1, "no bundles found"));
  EXPECT_TRUE(Ended(Command({"status", "--reporters"}), 0, "ResolverAvailable"));

  const SampleBundle large = Enlarged(Sample("1.1.0"), 4);
  Serve({large});
  const std::string config = scratch.path() / "config";
  ASSERT_OK(
      WriteFile(config, "deploymentConfig: {env: [{name: A, value: " + std::string(1'000'000, 'y') + "}]}"));
  const Words render = {"render", large.Name(), "-n", name, "--config", config};
  const Finished tunnelled = Command(render);
  EXPECT_GT(tunnelled.out.size(), 5'000'000) << tunnelled.err;
  EXPECT_TRUE(tunnelled.out == Command(render, {"CHANDLER_RESOLVER=" + ClusterEnv("CHANDLER_RESOLVER")}).out);

  const Relay proxy(Relay::kProxy);
  const std::string proxied = KubeconfigWith(
      "token: " + AdminToken(),
      fmt::format("{{proxy-url: 'http://127.0.0.1:{}', tls-server-name: localhost}}", proxy.port()));
  EXPECT_TRUE(Ended(Command({"versions", name, "--kubeconfig", proxied}), 0, "1.1.0"));
  EXPECT_EQ(proxy.connections(), 2);  // To look for the pod, and for the tunnel.

  GrantGroup("[{apiGroups: [''], resources: [services, pods], verbs: [list]}]");
  EXPECT_TRUE(Eventually([&] {
    return Ended(Command({"search", "--as=jo", "--as-group", name, "--insecure"}), 2,
                 "resource \"pods/portforward\"");
  }));
}

TEST_F(TunnelTest, AServiceInAnotherNamespaceIsUsedOnlyWhenNamed) {
  Expose(name, "resolver", "a-broken", fmt::format("127.0.0.1:{}", FreeLoopbackPort()));
  EXPECT_TRUE(Ended(Command({"search"}), 2, "a namespace that you trust: "));
  EXPECT_THAT(Command({"search"}).err, testing::HasSubstr(name));
  const Words preset = {"CHANDLER_RESOLVER=" + ClusterEnv("CHANDLER_RESOLVER")};
  EXPECT_TRUE(Ended(Command({"validate"}, preset), 0));
  EXPECT_TRUE(Ended(Command({"validate", "--context=chandler"}, preset), 2, "there is no Service"));
  EXPECT_TRUE(
      Ended(Command({"status", "--reporters"}, {"CHANDLER_STATUS=" + ClusterEnv("CHANDLER_STATUS")}), 0));
  EXPECT_EQ(kubelet.connections(), 0);

  EXPECT_TRUE(Ended(Command({"search", "--chandler-namespace", name}), 2, "a-broken: error forwarding port"));
  Expose(name, "resolver", "b-resolver", ClusterEnv("CHANDLER_RESOLVER"));
  EXPECT_TRUE(Ended(Command({"validate"}, {"CHANDLER_NAMESPACE=" + name}), 0));
}

}  // namespace
}  // namespace chandler::test
