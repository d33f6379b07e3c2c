// The seeded fault run. docs/testing.md has its method and its settings.
#include <absl/time/clock.h>
#include <fmt/ranges.h>

#include "tests/faults/fleet.h"
#include "tests/faults/mischief.h"
#include "tests/faults/replicas.h"
#include "tests/faults/tenure.h"

namespace chandler::test {
namespace {

constexpr size_t kFleetSize = 50;
constexpr absl::Duration kPace = absl::Milliseconds(200);
constexpr absl::Duration kLongRun =
    absl::Minutes(10);  // A shorter one has no processes old enough to compare.

uint32_t NumberFromEnvironment(const char* name, uint32_t fallback) {
  const char* text = std::getenv(name);
  if (text == nullptr) return fallback;
  const std::optional<uint32_t> number = ParseInteger<uint32_t>(text);
  if (!number) throw std::invalid_argument(fmt::format("{} must be a whole number", name));
  return *number;
}

// Each service's resident memory over time. It is that of the larger replica, since the work moves between
// them.
class MemoryRecord {
 public:
  void Sample() {
    for (const std::string service : {"watcher", "resolver", "status"}) {
      kib_[service].push_back(std::max(ResidentKib(service), ResidentKib(TwinOf(service))));
    }
  }

  // Compares the medians of the first and the last quarter of the samples.
  void ExpectNoGrowth() const {
    for (const auto& [service, kib] : kib_) {
      const size_t quarter = (kib.size() + 3) / 4;
      const double early = MedianMib(std::span(kib).first(quarter));
      const double late = MedianMib(std::span(kib).last(quarter));
      fmt::print("{}: {:.1f} MiB, then {:.1f} MiB\n", service, early, late);
      EXPECT_LE(late, early * 1.1) << service << " has grown";
    }
  }

 private:
  static double MedianMib(std::span<const int64_t> kib) {
    std::vector<int64_t> sorted(kib.begin(), kib.end());
    std::ranges::sort(sorted);
    return static_cast<double>(sorted[sorted.size() / 2]) / 1024;
  }

  std::map<std::string, std::vector<int64_t>> kib_;
};

testing::AssertionResult IsAtRest(Fleet& fleet) {
  const AuditMark mark;
  absl::SleepFor(absl::Seconds(2));
  if (testing::AssertionResult converged = fleet.IsConverged(); !converged) return converged;
  const json::Value health = GetObject(ClusterOperatorRef("chandler"));
  if (!ConditionOf(health, "Available").starts_with("True") ||
      !ConditionOf(health, "Degraded").starts_with("False") ||
      !ConditionOf(health, "Progressing").starts_with("False"))
    return testing::AssertionFailure() << json::Serialize(json::At(health, "status"));
  std::vector<std::string> work = mark.Work();
  std::erase_if(work, [](const std::string& request) { return request.starts_with("watcher"); });
  return testing::AssertionResult(work.empty()) << "still at work: " << testing::PrintToString(work);
}

class FaultRunTest : public ReplicatedTest {
 protected:
  void TearDown() override {}  // The logs are too long to print.
};

TEST_F(FaultRunTest, EndsConvergedWithNoDataLostNoStrayWriteAndNoGrowth) {
  const uint32_t seed = NumberFromEnvironment("CHANDLER_FAULT_SEED", 1);
  const absl::Duration length = absl::Seconds(NumberFromEnvironment("CHANDLER_FAULT_SECONDS", 30));
  const bool is_long = length >= kLongRun;
  SCOPED_TRACE(fmt::format("CHANDLER_FAULT_SEED={} CHANDLER_FAULT_SECONDS={}; the logs are in {}", seed,
                           absl::ToInt64Seconds(length), ClusterDir().string()));
  fmt::print("seed {}\n", seed);

  const CacheDisk disk;
  for (const auto& [replica, variable] :
       {std::pair{"resolver", "CHANDLER_RESOLVER_FLAGS"}, {"resolver-2", "CHANDLER_RESOLVER_2_FLAGS"}}) {
    setenv(variable, fmt::format("--cache-dir={} --poll-minute=2s", disk.FolderOf(replica)).c_str(), 1);
  }
  RunScript("cluster", {"restart", "resolver", "resolver-2"});
  Fleet fleet("fleet", kFleetSize);
  Dice dice(seed, 0);
  // Faults leave little time for an extension to settle, which some changes need.
  ASSERT_TRUE(Eventually([&] {
    fleet.Change(dice);
    absl::SleepFor(kPace);
    return testing::AssertionResult(fleet.changes().size() == Fleet::kKindsOfChange)
           << fmt::format("{}", fleet.changes());
  }));

  const absl::Time start = absl::Now();
  MemoryRecord memory;
  const Mischief mischief({.seed = seed,
                           .longest_rest = std::max(length / 30, absl::Seconds(3)),
                           .spare_lives_from = is_long ? start + length * 0.4 : absl::InfiniteFuture(),
                           .end = start + length},
                          disk);
  while (!mischief.over()) {
    fleet.Change(dice);
    if (is_long && absl::Now() > start + length / 2) memory.Sample();
    absl::SleepFor(is_long ? kPace * 3 : kPace);
  }
  const absl::Time mended = absl::Now();
  EXPECT_TRUE(Eventually([&] { return IsAtRest(fleet); }));
  fmt::print("{:.0f} s of faults, and at rest {:.0f} s later\nfaults: {}\nchanges: {}\n",
             absl::ToDoubleSeconds(mended - start), absl::ToDoubleSeconds(absl::Now() - mended),
             mischief.faults(), fleet.changes());

  for (const std::string& replica : kReplicas) {
    EXPECT_NE(PidOf(replica), 0) << replica << " has ended by itself";
    if (!replica.starts_with("watcher"))
      EXPECT_TRUE(Eventually([&] { return AnswersReads(replica, "fleet-0"); })) << replica;
  }
  EXPECT_THAT(fleet.LostData(), testing::IsEmpty());
  const Tenures tenures = TenuresSince(start);
  fmt::print("{} writes and {} handovers; the cache was {}\n", tenures.writes, tenures.handovers.size(),
             disk.is_tmpfs() ? "on a tmpfs" : "under a limit on file size");
  EXPECT_GT(tenures.writes, 0);
  EXPECT_THAT(tenures.strays, testing::IsEmpty());
  memory.ExpectNoGrowth();
}

}  // namespace
}  // namespace chandler::test
