#include "libs/common/metrics/process.h"

#include <absl/time/clock.h>
#include <sys/resource.h>
#include <unistd.h>

#include "libs/common/base/files.h"
#include "libs/common/base/text.h"

namespace chandler::metrics {
namespace {

const int64_t kStartSeconds = absl::ToUnixSeconds(absl::Now());

void ReadMemory(Readings& readings) {
  const std::string text = ReadFile("/proc/self/statm").value_or("");
  const std::vector<std::string_view> pages = Split(text, ' ');
  if (pages.size() < 2) return;
  const auto bytes = [](std::string_view count) {
    return static_cast<double>(ParseInteger<int64_t>(count).value_or(0) * sysconf(_SC_PAGESIZE));
  };
  readings.Add("process_virtual_memory_bytes", "Address space in use.", {}, bytes(pages[0]));
  readings.Add("process_resident_memory_bytes", "Memory in use.", {}, bytes(pages[1]));
}

double CountEntries(const std::filesystem::path& folder) {
  double count = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error);
       entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    ++count;
  }
  return count;
}

}  // namespace

void ReadProcess(Readings& readings) {
  timespec cpu = {};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
  readings.Add("process_cpu_seconds_total", "User and system time spent.", {},
               absl::ToDoubleSeconds(absl::DurationFromTimespec(cpu)), prometheus::MetricType::Counter);
  ReadMemory(readings);
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  readings.Add("process_max_fds", "The limit on open files.", {}, static_cast<double>(files.rlim_cur));
  readings.Add("process_open_fds", "Open files and sockets.", {}, CountEntries("/proc/self/fd"));
  readings.Add("process_threads", "Threads.", {}, CountEntries("/proc/self/task"));
  readings.Add("process_start_time_seconds", "When the process started.", {},
               static_cast<double>(kStartSeconds));
}

}  // namespace chandler::metrics
