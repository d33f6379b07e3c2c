
#include <absl/synchronization/mutex.h>

#include "libs/common/base/files.h"
#include "tests/cluster/api_proxy.h"
#include "tests/cluster/extension_fixture.h"

namespace chandler::test {
namespace {

// Stands between the resolver and the real API server, to interfere with its writes.
class WriteTap {
 public:
  // Called for each write that is no Lease, Event, review or dry run. It sends the write by calling
  // `forward`.
  using Hook = std::function<void(const httplib::Request&, const std::function<void()>& forward)>;

  explicit WriteTap(const Hook& hook)
      : proxy_([hook](const httplib::Request& request, httplib::Response& /*response*/,
                      const std::function<void()>& forward) {
          const bool counts = request.method != "GET" && !request.has_param("dryRun") &&
                              request.path.find("/leases") == std::string::npos &&
                              !request.path.ends_with("/events") && !request.path.ends_with("reviews");
          counts ? hook(request, forward) : forward();
        }) {
    EXPECT_OK(WriteFile(Kubeconfig(),
                        fmt::format("{{current-context: a, contexts: [{{name: a, context: {{cluster: a}}}}], "
                                    "clusters: [{{name: a, cluster: {{server: '{}'}}}}]}}",
                                    proxy_.url())));
    RestartResolver();
  }

  ~WriteTap() {
    Kill("resolver");
    Start("resolver");
  }

  static void RestartResolver() { Restart("resolver", "--kubeconfig " + Kubeconfig().string()); }

 private:
  static std::filesystem::path Kubeconfig() { return ClusterDir() / "tap.kubeconfig"; }

  ApiProxy proxy_;
};

using InterruptionTest = ExtensionTest;

TEST_F(InterruptionTest, AnUpgradeAndAnUninstallCompleteThoughTheResolverDiesAfterEveryWrite) {
  SampleBundle first = Sample("1.0.0");
  first.extra_manifests.emplace_back("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}");
  Serve({first, Sample("1.1.0")});
  ASSERT_TRUE(AwaitInstalled(Request("{version: 1.0.0}"), "1.0.0"));
  const kube::Ref widget = CreateWidget();
  const std::string deployment = UidOf(Deployment());

  // Each life of the resolver gets one write through, and then none until it has been killed.
  std::atomic<bool> spent = false;
  std::atomic<bool> landed = false;
  const WriteTap tap([&](const httplib::Request&, const std::function<void()>& forward) {
    if (spent.exchange(true)) return;
    forward();
    landed = true;
  });
  const auto deaths_until = [&](const std::function<bool()>& done) {
    int deaths = 0;
    for (; deaths < 100; ++deaths) {
      EXPECT_TRUE(Eventually([&] { return testing::AssertionResult(landed || done()); }));
      if (!landed) break;
      Kill("resolver");
      landed = spent = false;
      WriteTap::RestartResolver();
    }
    return deaths;
  };

  Request("{version: 1.1.0}");
  EXPECT_THAT(deaths_until([&] {
                return ConditionOf(GetObject(Set(1)), "Progressing").starts_with("False Archived") &&
                       json::Items(GetObject(Set(1)), "metadata.finalizers").empty() &&
                       json::Text(GetObject(Extension()), "status.install.bundle.version") == "1.1.0";
              }),
              testing::AllOf(testing::Gt(12), testing::Lt(100)));
  EXPECT_EQ(UidOf(Deployment()), deployment);
  EXPECT_EQ(json::Text(GetObject(ConfigMap()), "data.version"), "1.1.0");
  EXPECT_EQ(UidOf(Namespaced("v1", "ConfigMap", "old")), "absent");
  EXPECT_EQ(UidOf(Set(3)), "absent");

  ASSERT_OK(DeleteObject(Extension()));
  EXPECT_THAT(deaths_until([&] { return UidOf(Extension()) == "absent"; }),
              testing::AllOf(testing::Gt(8), testing::Lt(100)));
  EXPECT_TRUE(Eventually([&] { return testing::AssertionResult(OwnedObjects(name).empty()); }));
  EXPECT_NE(UidOf(widget), "absent");
}

TEST_F(InterruptionTest, TheObjectsOfOnePhaseAreInFlightTogether) {
  constexpr int kMaps = 6;
  SampleBundle bundle = Sample("1.0.0");
  for (int i = 1; i < kMaps; ++i)
    bundle.extra_manifests.push_back(
        fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: map{}}}}}", i));
  absl::Mutex mutex;
  int waiting = 0;
  int most_waiting = 0;
  const WriteTap tap([&](const httplib::Request& request, const std::function<void()>& forward) {
    if (request.path.find("/configmaps/") != std::string::npos) {
      const absl::MutexLock lock(&mutex);
      most_waiting = std::max(most_waiting, ++waiting);
      const auto all_here = [&] { return most_waiting == kMaps; };
      mutex.AwaitWithTimeout(absl::Condition(&all_here), absl::Seconds(5));
      --waiting;
    }
    forward();
  });
  ASSERT_TRUE(Install({bundle}));
  const absl::MutexLock lock(&mutex);
  EXPECT_EQ(most_waiting, kMaps);
}

TEST_F(InterruptionTest, ARestartWithAHundredInstalledWritesOnlyLeases) {
  std::vector<SampleBundle> bundles;
  bundles.reserve(100);
  for (int i = 0; i < 100; ++i)
    bundles.push_back(
        {.package = fmt::format("{}-{}", name, i), .version = "1.0.0", .with_crd = i % 10 == 0});
  Serve(bundles);
  for (const SampleBundle& bundle : bundles) RequestAs(bundle.package, "{}");
  for (const SampleBundle& bundle : bundles)
    ASSERT_TRUE(AwaitInstalled(ExtensionRef(bundle.package), "1.0.0"));
  ASSERT_TRUE(AwaitQuiet());

  const AuditMark mark;
  for (const char* service : {"resolver", "status", "watcher"}) Kill(service);
  ASSERT_GT(std::filesystem::remove_all(ClusterDir() / "state/cache"), 0);
  for (const char* service : {"watcher", "status", "resolver"}) Start(service);
  ASSERT_TRUE(AwaitQuiet());
  EXPECT_THAT(mark.Work(),
              testing::Each(testing::AnyOf(testing::HasSubstr(" get "), testing::HasSubstr(" list "))));

  const kube::Ref account = Namespaced("v1", "ServiceAccount", bundles.back().package);
  ASSERT_OK(DeleteObject(account));
  EXPECT_TRUE(AwaitPresent(account)) << "it is at work all the same";
}

}  // namespace
}  // namespace chandler::test
