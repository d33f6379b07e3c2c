#include "libs/common/reporter/schedule.h"

#include <gtest/gtest.h>

namespace chandler::reporter {
namespace {

constexpr absl::Time kStart = absl::UnixEpoch();

TEST(ScheduleTest, SendsAChangeAtOnceAndTheSameStateEveryThirtySeconds) {
  Schedule schedule;
  EXPECT_TRUE(schedule.Due(Health{}, kStart));
  schedule.Sent({}, true, kStart);
  EXPECT_FALSE(schedule.Due(Health{}, kStart + absl::Seconds(29)));
  EXPECT_TRUE(schedule.Due(Health{}, kStart + absl::Seconds(30)));
  EXPECT_TRUE(schedule.Due(Health{Result::kError, "x"}, kStart));
}

TEST(ScheduleTest, SaysNothingWithoutAStateAndSpeaksAtOnceAfterwards) {
  Schedule schedule;
  schedule.Sent({}, true, kStart);
  EXPECT_FALSE(schedule.Due(std::nullopt, kStart + absl::Hours(1)));
  EXPECT_TRUE(schedule.Due(Health{}, kStart));
}

TEST(ScheduleTest, RetriesWithinTwoSecondsHoweverOftenItFailed) {
  Schedule schedule;
  for (int i = 0; i < 100; ++i) schedule.Sent({}, false, kStart);
  EXPECT_FALSE(schedule.Due(Health{}, kStart + absl::Seconds(1)));
  EXPECT_TRUE(schedule.Due(Health{}, kStart + absl::Seconds(2)));
}

}  // namespace
}  // namespace chandler::reporter
