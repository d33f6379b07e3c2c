#include "libs/common/metrics/metrics.h"

#include <absl/time/clock.h>

#include "chandler/watcher/v1/watcher.pb.h"
#include "libs/common/controller/work_queue.h"
#include "libs/common/mirror/store.h"
#include "tests/support/base/matchers.h"

namespace chandler {
namespace {

// 0 for a series that does not exist.
double Scraped(const std::string& series) {
  const std::string text = metrics::Scrape();
  for (const std::string_view line : Split(text, '\n')) {
    if (line.starts_with(series + " ")) return std::stod(std::string(line.substr(series.size())));
  }
  return 0;
}

TEST(MetricsTest, AnOwnerCountsInOneStateUntilItIsGone) {
  const auto counts = [] {
    return std::pair(Scraped(R"(doors{state="shut"})"), Scraped(R"(doors{state="open"})"));
  };
  const metrics::StateCount front("doors", "Doors.", {"shut", "open"});
  EXPECT_THAT(metrics::Scrape(), testing::HasSubstr(R"(doors{state="open"} 0)"));
  {
    metrics::StateCount back("doors", "Doors.", {"shut", "open"});
    EXPECT_THAT(counts(), testing::Pair(2, 0));
    back.Set("open");
    back.Set("open");
    EXPECT_THAT(counts(), testing::Pair(1, 1));
  }
  EXPECT_THAT(counts(), testing::Pair(1, 0));
}

TEST(MetricsTest, TheProcessSeriesFollowTheProcess) {
  constexpr size_t kBytes = size_t{64} << 20;
  const double before = Scraped("process_resident_memory_bytes");
  const std::string ballast(kBytes, 'x');
  testing::Test::RecordProperty("ballast", ballast.c_str() + kBytes - 1);  // Keeps it from the optimiser.
  EXPECT_GT(Scraped("process_resident_memory_bytes") - before, kBytes / 2);
  EXPECT_GT(Scraped("process_cpu_seconds_total"), 0);
  EXPECT_GE(Scraped("process_open_fds"), 3);
  EXPECT_GT(Scraped("process_max_fds"), Scraped("process_open_fds"));
  EXPECT_NEAR(Scraped("process_start_time_seconds"), static_cast<double>(absl::ToUnixSeconds(absl::Now())),
              3600);
}

TEST(MetricsTest, AWriteIsTimedOnceWhenTheStreamShowsIt) {
  mirror::Store store;
  const auto reach = [&](const std::string& version) {
    watcher::v1::WatchResponse response;
    response.set_state(watcher::v1::STATE_CURRENT);
    response.set_resource_version(version);
    store.Take(response);
  };
  const double before = Scraped("chandler_watch_lag_seconds_count");
  const auto timed = [&] { return Scraped("chandler_watch_lag_seconds_count") - before; };
  reach("8");
  store.Expect("8");
  store.Expect("10");
  EXPECT_EQ(timed(), 1);
  reach("9");
  EXPECT_EQ(timed(), 1);
  reach("11");
  reach("12");
  EXPECT_EQ(timed(), 2);
}

TEST(MetricsTest, TimeInAPausedQueueIsNoWait) {
  absl::Duration waited;
  controller::WorkQueue queue([&](absl::Duration wait) { waited = wait; });
  queue.SetPaused(true);
  queue.Add("a");
  absl::SleepFor(absl::Milliseconds(2));
  const absl::Time turn = absl::Now() + absl::Hours(1);
  queue.SetPaused(false);
  EXPECT_THAT(queue.running_since(), testing::IsEmpty());
  ASSERT_EQ(queue.TryTake(turn), "a");
  EXPECT_LE(waited, absl::Hours(1));
  EXPECT_GT(waited, absl::Minutes(59));
  EXPECT_THAT(queue.running_since(), testing::ElementsAre(turn));
}

}  // namespace
}  // namespace chandler
