#pragma once

#include <ctime>
#include <string_view>

#include "libs/common/base/files.h"
#include "tests/support/cluster/cluster.h"

// The local cluster's processes. These throw if the process is not running.
namespace chandler::bench {

inline int PidOf(std::string_view name) {
  return std::stoi(ReadFile(test::ClusterDir() / fmt::format("{}.pid", name)).value());
}

inline absl::Duration CpuTimeOf(int pid) {
  clockid_t clock = 0;
  timespec used = {};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
    throw std::runtime_error(fmt::format("process {} has ended", pid));
  return absl::DurationFromTimespec(used);
}

}  // namespace chandler::bench
