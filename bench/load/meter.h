#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

namespace chandler::load {

// Starts a Markdown table.
void PrintHeading(const std::vector<std::string_view>& columns);

// In milliseconds, with fewer decimals the longer it is.
std::string Ms(absl::Duration time);

// The time that `percent` of `times` do not exceed, as Ms gives it; a dash if there are none.
std::string Percentile(std::vector<absl::Duration>& times, int percent);

// What a process of the cluster uses from construction on.
class Meter {
 public:
  explicit Meter(std::string_view process);

  absl::Duration Cpu() const;
  int ResidentMib() const { return StatusMib("VmRSS:"); }
  int PeakMib() const { return StatusMib("VmHWM:"); }

 private:
  int StatusMib(std::string_view label) const;

  int pid_;
  absl::Duration cpu_before_;
};

}  // namespace chandler::load
