#include "bench/load/meter.h"

#include <ctime>
#include <fstream>

#include <fmt/ranges.h>

#include "libs/common/base/files.h"
#include "tests/support/cluster/cluster.h"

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

Meter::Meter(std::string_view process) {
  const int pid = std::stoi(ReadFile(test::ClusterDir() / fmt::format("{}.pid", process)).value());
  if (clock_getcpuclockid(pid, &clock_) != 0) throw std::runtime_error(fmt::format("{} is gone", process));
  folder_ = fmt::format("/proc/{}", pid);
  std::ofstream(folder_ / "clear_refs") << 5;  // Forgets the earlier peak.
  cpu_before_ = Cpu();
}

absl::Duration Meter::Cpu() const {
  timespec used = {};
  clock_gettime(clock_, &used);
  return absl::DurationFromTimespec(used) - cpu_before_;
}

int Meter::StatusMib(std::string_view label) const {
  std::ifstream status(folder_ / "status");
  int kib = 0;
  for (std::string word; status >> word && word != label;) {
  }
  status >> kib;
  return kib / 1024;
}

}  // namespace chandler::load
