#pragma once

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include <absl/time/clock.h>

#include "libs/common/json/json.h"

namespace chandler::bench {

// What some processes of the local cluster cost from construction on: their CPU time, the API server's, and
// the requests in the audit log other than for Leases.
class Meter {
 public:
  explicit Meter(std::vector<std::string> processes);

  absl::Time start() const { return start_; }

  // Waits until they and the API server have been idle for `lull`, and gives the figures. The work was
  // `done` at that time; by default, at their last request or burst of CPU.
  json::Object Finish(absl::Duration lull, std::optional<absl::Time> done = std::nullopt);

 private:
  using CpuByPid = std::map<int, absl::Duration>;

  static CpuByPid ReadCpu(const std::vector<std::string>& processes);
  static absl::Duration Growth(const CpuByPid& from, const CpuByPid& to);
  void CountNewRequests();

  const std::vector<std::string> processes_;
  const CpuByPid own_cpu_;
  const CpuByPid api_cpu_;
  std::ifstream audit_;
  std::string unfinished_line_;
  std::map<std::string, int> requests_;  // By "VERB RESOURCE".
  int writes_ = 0;
  const absl::Time start_ = absl::Now();
  absl::Time last_work_ = start_;
};

}  // namespace chandler::bench
