#include <csignal>

#include <absl/time/clock.h>

#include "tests/faults/fleet.h"
#include "tests/faults/replicas.h"
#include "tests/faults/tenure.h"

namespace chandler::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using FailoverTest = ReplicatedTest;

// Returns the replica that it stopped.
std::string HandOver(const std::string& service) {
  const std::string leader = HolderOf(service);
  const absl::Time start = absl::Now();
  Signal(leader, SIGTERM);
  EXPECT_TRUE(AwaitHolder(service, TwinOf(leader)));
  fmt::print("{} led {} after SIGTERM\n", TwinOf(leader), absl::FormatDuration(absl::Now() - start));
  Kill(leader);
  return leader;
}

std::vector<Tenures::Handover> AwaitHandovers(absl::Time start, size_t count) {
  std::vector<Tenures::Handover> handovers;
  EXPECT_TRUE(Eventually([&] {
    handovers = TenuresSince(start).handovers;
    return testing::AssertionResult(handovers.size() == count) << handovers.size() << " handovers";
  }));
  for (const auto& [service, gap] : handovers)
    fmt::print("{}: a gap of {}\n", service, absl::FormatDuration(gap));
  return handovers;
}

TEST_F(FailoverTest, AFollowerHearsOfACleanStopAtOnce) {
  const absl::Time start = absl::Now();
  for (const char* service : {"resolver", "status", "resolver", "status"}) Start(HandOver(service));
  // A follower that only asked every 2 s would seldom do this four times.
  for (const auto& [service, gap] : AwaitHandovers(start, 4)) EXPECT_LT(gap, absl::Seconds(1)) << service;
}

TEST_F(FailoverTest, WithoutAWatcherAFollowerStillNeedNotWaitOutTheLease) {
  Kill("watcher");
  Kill("watcher-2");
  const absl::Time start = absl::Now();
  HandOver("status");
  for (const auto& [service, gap] : AwaitHandovers(start, 1)) EXPECT_LT(gap, absl::Seconds(5));
}

TEST_F(FailoverTest, ALeaderThatFreezesOrDiesIsReplacedAsItsLeaseLapsesAndWritesNoMore) {
  const std::string frozen = HolderOf("resolver");
  const std::string killed = HolderOf("status");
  const absl::Time start = absl::Now();
  Fleet fleet("failover", 8);
  ASSERT_TRUE(Await({{"olm.operatorframework.io", "v1", "ClusterObjectSet"}, "", "failover-0-1"},
                    std::not_fn(&json::Value::is_null)));
  Signal(frozen, SIGSTOP);  // In the thick of the rollouts.
  Kill(killed);
  for (const std::string& follower : {TwinOf(frozen), TwinOf(killed)}) {
    EXPECT_TRUE(Eventually([&] { return AnswersReads(follower, "failover-0"); })) << follower;
  }
  EXPECT_EQ(HolderOf("resolver"), frozen);
  EXPECT_EQ(HolderOf("status"), killed);

  EXPECT_TRUE(AwaitHolder("resolver", TwinOf(frozen)));
  EXPECT_TRUE(AwaitHolder("status", TwinOf(killed)));
  Signal(frozen, SIGCONT);
  EXPECT_TRUE(Eventually([&] { return fleet.IsConverged(); }));
  Start(frozen);  // It has ended if it was frozen in the very act of sending.
  EXPECT_TRUE(AnswersReads(frozen, "failover-0"));
  for (const auto& [service, gap] : AwaitHandovers(start, 2)) {
    EXPECT_GE(gap, absl::Seconds(15)) << service;
    EXPECT_LT(gap, absl::Seconds(16.5)) << service;
  }
  EXPECT_THAT(TenuresSince(start).strays, IsEmpty());
}

TEST_F(FailoverTest, TheAuditCheckSeesAWriteByAProcessWithoutTheLease) {
  const absl::Time start = absl::Now();
  kube::Config config = kube::LoadConfig(ClusterDir() / "state/resolver.kubeconfig").value();
  config.transport.proxy = "";
  ASSERT_OK(kube::Client(config).Send(
      kube::Create({{"", "v1", "ConfigMap"}, "default"}, R"({"metadata": {"name": "stray"}})")));
  EXPECT_TRUE(Eventually([&] { return testing::AssertionResult(!TenuresSince(start).strays.empty()); }));
  EXPECT_THAT(TenuresSince(start).strays,
              ElementsAre(HasSubstr("create /api/v1/namespaces/default/configmaps")));
}

}  // namespace
}  // namespace chandler::test
