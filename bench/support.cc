#include "bench/support.h"

#include <ctime>

#include <absl/strings/str_replace.h>

#include "libs/common/base/files.h"
#include "tests/support/base/paths.h"

namespace chandler::bench {
namespace {

double Now(Clock clock) {
  timespec now = {};
  clock_gettime(clock == Clock::kCpu ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &now);
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(now));
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

void Require(bool holds, const char* complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

std::filesystem::path RealCatalog(std::string_view name) {
  return test::SharedPath(fmt::format("corpus/catalogs/{}", name));
}

void WriteCopies(std::string_view name, int copies, const std::filesystem::path& folder) {
  const std::filesystem::path root = RealCatalog(name);
  for (const std::filesystem::path& file : FilesIn(root)) {
    const std::filesystem::path relative = file.lexically_relative(root);
    const std::string package = *relative.begin();
    const std::string text = ReadFile(file).value();
    for (int copy = 0; copy < copies; ++copy) {
      const std::string renamed = copy == 0 ? package : fmt::format("{}-{}", package, copy);
      const absl::Status written = WriteFile(folder / std::to_string(copy) / relative,
                                             absl::StrReplaceAll(text, {{package, renamed}}));
      if (!written.ok()) throw std::runtime_error(written.ToString());
    }
  }
}

std::vector<std::filesystem::path> FilesIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry);
  }
  return files;
}

double BytesIn(const std::filesystem::path& folder) {
  double bytes = 0;
  for (const std::filesystem::path& file : FilesIn(folder)) bytes += static_cast<double>(file_size(file));
  return bytes;
}

select::Catalog LoadCatalog(const std::filesystem::path& folder, const catalog::LoadOptions& options) {
  return {.name = "bench", .snapshot = catalog::Snapshot::Load(folder, options).value()};
}

double Seconds(Clock clock, const std::function<void()>& work) {
  const double start = Now(clock);
  work();
  return Now(clock) - start;
}

Medians TimeByTurns(benchmark::State& state, Clock clock, const std::function<void()>& subject,
                    const std::function<void()>& baseline) {
  std::vector<double> subjects;
  std::vector<double> baselines;
  while (state.KeepRunning()) {
    subjects.push_back(Seconds(clock, subject));
    baselines.push_back(Seconds(clock, baseline));
  }
  return {Median(std::move(subjects)), Median(std::move(baselines))};
}

void Report(benchmark::State& state, double ratio, std::string_view of_what, double goal) {
  const std::string verdict =
      goal == 0 ? "" : fmt::format(" (goal {}: {})", goal, ratio <= goal ? "met" : "MISSED");
  state.SetLabel(fmt::format("{:.3f} x {}{}", ratio, of_what, verdict));
}

void Report(benchmark::State& state, const Medians& medians, std::string_view of_what, double goal) {
  state.counters["seconds"] = medians.subject;
  state.counters["baseline_seconds"] = medians.baseline;
  Report(state, medians.subject / medians.baseline, of_what, goal);
}

}  // namespace chandler::bench

int main(int argc, char** argv) {
  if (!chandler::test::HasShared()) {
    fmt::print(stderr, "The benchmarks read the real catalogs in ../shared, which is absent.\n");
    return 2;
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::SetDefaultTimeUnit(benchmark::kMillisecond);
  benchmark::RunSpecifiedBenchmarks();
}
