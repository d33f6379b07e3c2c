#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include <absl/synchronization/mutex.h>

#include "tests/faults/cache_disk.h"
#include "tests/faults/dice.h"

namespace chandler::test {

// Does harm to the cluster from construction on, and mends it as a kubelet or an administrator would. Faults
// overlap, because four threads each go through a shuffled deck of their own, again and again.
class Mischief {
 public:
  struct Plan {
    uint32_t seed = 0;
    absl::Duration longest_rest;  // Between one thread's faults.
    absl::Time spare_lives_from;  // From then on no service is killed or stopped.
    absl::Time end;               // But every deck is gone through once at least.
  };

  Mischief(Plan plan, const CacheDisk& disk);

  // Once it is true, all has been mended.
  bool over() const { return busy_ == 0; }
  Tally faults() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Fault {
    std::string kind;
    bool ends_a_life = false;
    std::function<void(Dice&)> inflict;
  };

  static std::vector<Fault> FaultsOf(const std::string& service);
  void Deal(std::vector<Fault> deck, Dice dice);

  const Plan plan_;
  std::atomic<int> busy_ = 0;
  mutable absl::Mutex mutex_;
  Tally faults_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::jthread> threads_;
};

}  // namespace chandler::test
