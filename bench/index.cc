#include <fstream>
#include <thread>

#include <malloc.h>
#include <simdjson.h>
#include <yaml.h>

#include "bench/support.h"
#include "libs/common/base/files.h"
#include "services/resolver/catalog/served_copy.h"
#include "services/resolver/select/resolve.h"

namespace chandler::bench {
namespace {

// Both baselines read their files, as the index does, and keep nothing.
void ParseWithSimdjson(const std::filesystem::path& folder) {
  simdjson::dom::parser parser;
  parser.threaded = false;
  for (const std::filesystem::path& file : FilesIn(folder)) {
    simdjson::dom::document_stream documents = parser.load_many(file);
    for (auto document : documents) benchmark::DoNotOptimize(document.value());
  }
}

void ParseWithLibyaml(const std::filesystem::path& folder) {
  for (const std::filesystem::path& file : FilesIn(folder)) {
    const std::string text = ReadFile(file).value();
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
    for (bool ended = false; !ended;) {
      yaml_event_t event;
      if (yaml_parser_parse(&parser, &event) == 0) throw std::runtime_error(file);
      ended = event.type == YAML_STREAM_END_EVENT;
      yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
  }
}

Medians TimeIndexing(benchmark::State& state, Clock clock, const std::filesystem::path& folder,
                     void (*parse)(const std::filesystem::path&)) {
  return TimeByTurns(state, clock, [&] { LoadCatalog(folder, {.digests = false}); }, [&] { parse(folder); });
}

// In elapsed time, since YAML files are parsed on several threads.
void IndexRichYaml(benchmark::State& state) {
  Report(state, TimeIndexing(state, Clock::kWall, RealCatalog(kRich), ParseWithLibyaml),
         "bare libyaml on one thread", 1.5);
}

void IndexRichJson(benchmark::State& state) {
  const TempDir folder = TempDir::Create().value();
  const select::Catalog rich = LoadCatalog(RealCatalog(kRich), {.served_folder = folder.path()});
  const catalog::Body body = rich.snapshot->served_copy()->Find({});
  std::ofstream file(folder.path() / "catalog.json");
  const absl::Status read = body.Read(0, body.size(), [&](std::string_view piece) {
    file << piece;
    return absl::OkStatus();
  });
  Require(read.ok() && file.flush(), "cannot write the catalog as JSON");
  Report(state, TimeIndexing(state, Clock::kCpu, folder.path(), ParseWithSimdjson), "bare simdjson", 3);
}

void IndexLeanJson(benchmark::State& state) {
  Report(state, TimeIndexing(state, Clock::kCpu, RealCatalog(kLean), ParseWithSimdjson), "bare simdjson", 3);
}

double HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

// As the resolver loads it: with digests and a served copy.
void IndexMemory(benchmark::State& state, std::string_view name, double goal) {
  const TempDir served = TempDir::Create().value();
  const std::filesystem::path folder = RealCatalog(name);
  const double before = HeapBytes();
  select::Catalog loaded;
  while (state.KeepRunning()) loaded = LoadCatalog(folder, {.served_folder = served.path()});
  const double bytes = HeapBytes() - before;
  state.counters["bytes"] = bytes;
  Report(state, bytes / BytesIn(folder), "the catalog's size", goal);
}

// `field` is "VmRSS:", or "VmHWM:" for its peak.
double ResidentBytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

void PeakWhileLoading150MB(benchmark::State& state, std::string_view name) {
  const TempDir home = TempDir::Create().value();
  const std::filesystem::path large = home.path() / "configs";
  WriteCopies(name, static_cast<int>(std::ceil(150e6 / BytesIn(RealCatalog(name)))), large);
  select::CatalogHolder holder;
  holder.Set({LoadCatalog(RealCatalog(name))});
  const select::Request request = {.package =
                                       std::string(holder.Get()->catalogs()[0].snapshot->packages()[0].name)};
  int64_t answers = 0;
  int64_t failures = 0;
  std::jthread asker([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); absl::SleepFor(absl::Milliseconds(1)))
      ++(select::Resolve(request, *holder.Get()).failure ? failures : answers);
  });
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets this process's peak.
  const double before = ResidentBytes("VmRSS:");
  while (state.KeepRunning()) holder.Set({LoadCatalog(large, {.served_folder = home.path()})});
  const double growth = ResidentBytes("VmHWM:") - before;
  asker = {};
  if (failures > 0 || answers == 0) return state.SkipWithError("the old snapshot did not go on answering");
  state.counters["bytes"] = growth;
  state.counters["answers"] = static_cast<double>(answers);
  Report(state, growth / BytesIn(large), "the catalog's size", 0.25);
}

// NOLINTBEGIN(bugprone-*,clang-analyzer-*): Google Benchmark's macros.
BENCHMARK(IndexRichYaml)->Iterations(7);
BENCHMARK(IndexRichJson)->Iterations(51);
BENCHMARK(IndexLeanJson)->Iterations(51);
BENCHMARK_CAPTURE(IndexMemory, rich, kRich, 0.1)->Iterations(1);
BENCHMARK_CAPTURE(IndexMemory, lean, kLean, 0)->Iterations(1);
BENCHMARK_CAPTURE(PeakWhileLoading150MB, rich, kRich)->Iterations(1);
BENCHMARK_CAPTURE(PeakWhileLoading150MB, lean, kLean)->Iterations(1);
// NOLINTEND(bugprone-*,clang-analyzer-*)

}  // namespace
}  // namespace chandler::bench
