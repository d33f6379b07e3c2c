#include "bench/support.h"
#include "libs/common/base/files.h"
#include "services/resolver/image/unpacker.h"
#include "tests/support/base/process.h"
#include "tests/support/registry/layers.h"

namespace chandler::bench {
namespace {

// An input that is refused only on reaching a limit costs as much as one that stays just under it.
constexpr double kGoal = 3;

// `reason` is part of the error that the limit gives.
void TimeRefusal(benchmark::State& state, const std::function<absl::Status()>& read,
                 std::string_view reason) {
  const auto refuse = [&] {
    const absl::Status status = read();
    if (Message(status).find(reason) == std::string_view::npos) throw std::runtime_error(status.ToString());
  };
  const std::filesystem::path real = RealCatalog(kRich);
  Report(state, TimeByTurns(state, Clock::kCpu, refuse, [&] { LoadCatalog(real); }), "loading a real catalog",
         kGoal);
}

void RefuseFile(benchmark::State& state, const std::string& content, std::string_view reason) {
  const TempDir folder = TempDir::Create().value();
  if (!WriteFile(folder.path() / "bomb", content).ok()) return state.SkipWithError("cannot write the file");
  TimeRefusal(state, [&] { return catalog::Snapshot::Load(folder.path()).status(); }, reason);
}

std::string AliasBomb() {
  std::string text = "a0: &a0 [x]\n";
  for (int level = 1; level < 60; ++level)
    text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  return text;
}

absl::Status UnpackLayer(const std::filesystem::path& layer) {
  const TempDir scratch = TempDir::Create().value();
  return image::Unpacker("/configs", scratch.path(), {}, {}).AddLayer(layer);
}

void RefuseHugeFileInLayer(benchmark::State& state) {
  const TempDir folder = TempDir::Create().value();
  const std::filesystem::path layer = folder.path() / "layer";
  const test::Finished made = test::Run(
      {"sh", "-ec", R"(cd "$0"; mkdir configs; truncate -s 100G configs/a; tar -Sczf layer configs)",
       folder.path()});
  if (made.exit_code != 0) return state.SkipWithError(made.err.c_str());
  TimeRefusal(state, [&] { return UnpackLayer(layer); }, "more than");
}

void RefuseCountlessEntriesInLayer(benchmark::State& state) {
  const TempDir folder = TempDir::Create().value();
  const std::filesystem::path layer = folder.path() / "layer";
  std::vector<test::TarEntry> entries(image::Limits().entries + 1);
  for (size_t i = 0; i < entries.size(); ++i) entries[i].path = std::to_string(i);
  if (!WriteFile(layer, test::Tar(entries)).ok()) return state.SkipWithError("cannot write the layer");
  TimeRefusal(state, [&] { return UnpackLayer(layer); }, "entries");
}

// NOLINTBEGIN(bugprone-*,clang-analyzer-*): Google Benchmark's macros.
BENCHMARK_CAPTURE(RefuseFile, aliases, AliasBomb(), "aliases expand")->Iterations(3);
BENCHMARK_CAPTURE(RefuseFile, yaml_nesting, "a: " + std::string(10'000'000, '['), "nested")->Iterations(3);
BENCHMARK_CAPTURE(RefuseFile, json_nesting, "{\"a\":" + std::string(10'000'000, '['), "nested")
    ->Iterations(3);
BENCHMARK(RefuseHugeFileInLayer)->Iterations(3);
BENCHMARK(RefuseCountlessEntriesInLayer)->Iterations(3);
// NOLINTEND(bugprone-*,clang-analyzer-*)

}  // namespace
}  // namespace chandler::bench
