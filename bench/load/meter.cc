#include "bench/load/meter.h"

#include <fstream>

#include <fmt/ranges.h>

#include "bench/process.h"

namespace chandler::load {

void PrintHeading(const std::vector<std::string_view>& columns) {
  fmt::print("\n| {} |\n|{}|\n", fmt::join(columns, " | "),
             fmt::join(std::vector<std::string_view>(columns.size(), "---"), "|"));
}

std::string Ms(absl::Duration time) {
  const double ms = absl::ToDoubleMilliseconds(time);
  return fmt::format("{:.{}f}", ms, std::abs(ms) < 1 ? 3 : std::abs(ms) < 100 ? 1 : 0);
}

std::string Percentile(std::vector<absl::Duration>& times, int percent) {
  if (times.empty()) return "-";
  const auto place = times.begin() + (std::ssize(times) * percent + 99) / 100 - 1;
  std::ranges::nth_element(times, place);
  return Ms(*place);
}

Meter::Meter(std::string_view process) : pid_(bench::PidOf(process)), cpu_before_(bench::CpuTimeOf(pid_)) {
  std::ofstream(fmt::format("/proc/{}/clear_refs", pid_)) << 5;  // Forgets the earlier peak.
}

absl::Duration Meter::Cpu() const { return bench::CpuTimeOf(pid_) - cpu_before_; }

int Meter::StatusMib(std::string_view label) const {
  std::ifstream status(fmt::format("/proc/{}/status", pid_));
  int kib = 0;
  for (std::string word; status >> word && word != label;) {
  }
  status >> kib;
  return kib / 1024;
}

}  // namespace chandler::load
