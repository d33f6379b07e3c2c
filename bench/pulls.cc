#include <thread>

#include "bench/support.h"
#include "services/resolver/bundle/bundle.h"
#include "services/resolver/image/puller.h"
#include "tests/support/base/paths.h"
#include "tests/support/registry/registry.h"

// Pulls from a real registry over TLS, each time with a new connection and an empty cache.
namespace chandler::bench {
namespace {

// Times `pull`, and leaves out the making of its puller and the removal of its folder.
void TimePulls(benchmark::State& state, const test::Registry& registry,
               const std::function<void(image::Puller&, const std::filesystem::path& folder)>& pull) {
  while (state.KeepRunning()) {
    state.PauseTiming();
    {
      const TempDir folder = TempDir::Create().value();
      const auto puller =
          image::Puller::Create({.cache_dir = folder.path(), .certificates_dir = registry.certificates_dir()})
              .value();
      state.ResumeTiming();
      pull(*puller, folder.path());
      state.PauseTiming();
    }
    state.ResumeTiming();
  }
}

// All that the resolver does between a ClusterCatalog's tag and its serving.
void PullAndIndexCatalog(benchmark::State& state) {
  test::Registry registry({.password = false});
  registry.pusher().PushCatalog("rich:v1", RealCatalog(kRich));
  const image::Reference tag = image::ParseReference(registry.host() + "/rich:v1").value();
  TimePulls(state, registry, [&](image::Puller& puller, const std::filesystem::path& folder) {
    const image::Image image = puller.Pull(puller.Resolve(tag).value(), image::Content::kCatalog).value();
    Require(LoadCatalog(image.folder, {.served_folder = folder}).snapshot->Find("kepler-operator") != nullptr,
            "a package is missing");
  });
}

void PullAndReadHundredBundles(benchmark::State& state) {
  test::Registry registry({.password = false});
  std::vector<test::TarEntry> entries =
      test::FolderEntries(test::SourceDir() / "examples/greeter/bundles/1.0.0");
  entries.push_back({.path = "metadata/copy"});
  std::vector<image::Reference> references(100);
  for (size_t i = 0; i < references.size(); ++i) {
    entries.back().content = std::to_string(i);
    const std::string pushed = registry.pusher().Push("bundle:v1", {.layers = {test::Tar(entries)}});
    references[i] = image::ParseReference(pushed).value();
  }
  TimePulls(state, registry, [&](image::Puller& puller, const std::filesystem::path& /*folder*/) {
    std::vector<std::jthread> threads;
    threads.reserve(references.size());
    for (const image::Reference& reference : references) {
      threads.emplace_back([&] {
        const image::Image image = puller.Pull(reference, image::Content::kBundle).value();
        Require(bundle::Bundle::Read(image.folder).ok() && puller.Cached(reference, image::Content::kBundle),
                "a bundle cannot be read");
      });
    }
  });
}

// NOLINTBEGIN(bugprone-*,clang-analyzer-*): Google Benchmark's macros.
BENCHMARK(PullAndIndexCatalog)->Iterations(10)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK(PullAndReadHundredBundles)->Iterations(10)->UseRealTime()->MeasureProcessCPUTime();
// NOLINTEND(bugprone-*,clang-analyzer-*)

}  // namespace
}  // namespace chandler::bench
