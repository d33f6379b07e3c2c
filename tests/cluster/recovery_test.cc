#include <thread>

#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

using RecoveryTest = ExtensionTest;

TEST_F(RecoveryTest, TheServicesStartInAnyOrder) {
  std::vector<SampleBundle> bundles = {Sample("1.0.0")};
  for (int minor = 1; minor < 6; ++minor) bundles.push_back(Sample(fmt::format("1.{}.0", minor)));
  Serve(bundles);
  std::vector<std::string> order = {"resolver", "status", "watcher"};
  auto next = bundles.begin();
  do {
    SCOPED_TRACE(testing::PrintToString(order));
    for (const std::string& service : order) Kill(service);
    ASSERT_OK(Patch(ClusterOperatorRef("chandler"), "{status: {conditions: null}}", "status"));
    Request("{version: " + next->version + "}");
    for (const std::string& service : order) Start(service);
    ASSERT_TRUE(AwaitInstalled(Extension(), (next++)->version));
    ASSERT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Available", "True"));
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(RecoveryTest, KillingAnyProcessDuringAnInstallEndsInTheSameState) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  const auto installed_objects = [&] {
    std::vector<std::string> owned = OwnedObjects(name);
    for (std::string& object : owned) {
      if (object.starts_with("Secret")) object = "Secret";  // Its name depends on the extension's uid.
    }
    return owned;
  };
  const std::vector<std::string> undisturbed = installed_objects();
  for (const std::string victim : {"watcher", "resolver", "status", "kube-apiserver"}) {
    SCOPED_TRACE(victim);
    ASSERT_OK(DeleteObject(Extension()));
    ASSERT_TRUE(AwaitGone(Extension()));
    Kill("standin");  // Without it the install cannot end before the kill.
    Request();
    ASSERT_TRUE(AwaitPresent(Set(1)));
    Kill(victim);
    Start(victim);
    Start("standin");
    ASSERT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
    EXPECT_TRUE(Eventually([&] {
      return testing::AssertionResult(installed_objects() == undisturbed)
             << testing::PrintToString(installed_objects());
    }));
    EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Available", "True"));
    EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Progressing", "False"));
  }
}

TEST_F(RecoveryTest, ACrdThatARestartedApiServerForgetsToEstablishIsNudged) {
  Serve({Sample("1.0.0")});
  Restart("kube-apiserver", "--apiserver-count=2");  // It then waits five seconds before establishing a CRD.
  Request();
  ASSERT_TRUE(AwaitCondition(Crd(), "NamesAccepted", "True"));
  Kill("kube-apiserver");
  Start("kube-apiserver");
  ASSERT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
  EXPECT_TRUE(json::Members(GetObject(Crd()), "metadata.annotations").contains("chandler.dev/nudged"));
}

TEST_F(RecoveryTest, WritesNothingUntilOlmV1IsScaledDownAndItsLeaseHasLapsed) {
  Serve({Sample("1.0.0")});
  const kube::Ref olm = Namespaced("apps/v1", "Deployment", "operator-controller-controller-manager");
  ASSERT_OK(Apply(fmt::format(
      "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {}, namespace: {}}}, spec: {{selector: "
      "{{matchLabels: {{a: b}}}}, "
      "template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{{name: c, image: x}}]}}}}}}}}",
      olm.name, name)));
  const kube::Ref chandler = ClusterOperatorRef("chandler");
  ASSERT_TRUE(AwaitCondition(chandler, "Progressing", "True WaitingOnExternal",
                             "OLM v1 to stop (Deployment " + name));
  const AuditMark mark;
  Request();
  ASSERT_OK(
      Apply(fmt::format("{{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {{name: "
                        "catalogd-operator-lock, namespace: {}}}, "
                        "spec: {{holderIdentity: olm, leaseDurationSeconds: 600}}}}",
                        name)));
  ASSERT_OK(Patch(olm, "{spec: {replicas: 0}}"));
  ASSERT_TRUE(
      AwaitCondition(chandler, "Progressing", "True WaitingOnExternal", "OLM v1 to stop (Lease " + name));
  EXPECT_THAT(mark.Work(), testing::Each(testing::Not(testing::StartsWith("resolver"))));

  ASSERT_OK(Patch(Namespaced("coordination.k8s.io/v1", "Lease", "catalogd-operator-lock"),
                  "{spec: {leaseDurationSeconds: 2}}"));
  EXPECT_TRUE(AwaitInstalled(Extension(), "1.0.0"));
}

TEST_F(RecoveryTest, AtRestItOnlyWatchesAndRenewsLeases) {
  ASSERT_TRUE(Install({Sample("1.0.0")}));
  ASSERT_TRUE(AwaitCondition(RequestAs(name + "-typo", "{}"), "Progressing", "True Retrying"));
  ASSERT_TRUE(AwaitQuiet(4));  // The watcher looks for a kind that has just gone at growing intervals.
  const AuditMark mark;
  std::this_thread::sleep_for(std::chrono::seconds(32));  // Long enough for the reporters to resend.
  const std::vector<std::string> requests = mark.Requests();
  EXPECT_THAT(requests, testing::Contains(testing::HasSubstr("update leases")));
  EXPECT_THAT(requests, testing::Each(testing::AnyOf(testing::HasSubstr(" watch "),
                                                     testing::HasSubstr(" update leases "))));
}

}  // namespace
}  // namespace chandler::test
