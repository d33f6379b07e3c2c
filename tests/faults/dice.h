#pragma once

#include <map>
#include <random>
#include <string>

#include <absl/time/time.h>

namespace chandler::test {

// One thread's choices in a seeded run.
class Dice {
 public:
  Dice(uint32_t seed, uint32_t thread) : engine_((uint64_t{thread} << 32) | seed) {}

  size_t Below(size_t limit) { return engine_() % limit; }
  bool OneIn(size_t cases) { return Below(cases) == 0; }
  absl::Duration UpTo(absl::Duration longest) { return longest * static_cast<int>(Below(1001)) / 1000; }
  std::mt19937_64& engine() { return engine_; }

 private:
  std::mt19937_64 engine_;
};

// How often each thing was done.
using Tally = std::map<std::string, int>;

}  // namespace chandler::test
