#include "libs/common/base/thread_pool.h"

#include <atomic>
#include <latch>

#include <gtest/gtest.h>

namespace chandler {
namespace {

TEST(ThreadPoolTest, RunsAsManyTasksAtOnceAsItsLimitAndDrainsTheRest) {
  constexpr int kLimit = 3;
  ThreadPool pool(kLimit);
  for (int round = 1; round <= 2; ++round) {  // The second starts with no thread left.
    std::latch all_running(kLimit + 1);
    std::latch released(1);
    std::atomic<int> later = 0;
    for (int i = 0; i < kLimit; ++i) {
      pool.Run([&] {
        all_running.count_down();
        released.wait();
      });
    }
    for (int i = 0; i < 100; ++i) pool.Run([&] { ++later; });
    all_running.arrive_and_wait();
    EXPECT_EQ(later, 0);
    released.count_down();
    pool.Drain();
    EXPECT_EQ(later, 100);
  }
}

}  // namespace
}  // namespace chandler
