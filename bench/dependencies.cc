#include "bench/support.h"
#include "libs/common/base/files.h"
#include "services/resolver/solve/plan.h"
#include "services/resolver/solve/solve.h"

namespace chandler::bench {
namespace {

constexpr int kChainLength = 100;
constexpr int kChainVersions = 20;

const select::CatalogList& LeanCatalog() {
  static const select::CatalogList catalogs({LoadCatalog(RealCatalog(kLean))});
  return catalogs;
}

solve::Question Requesting(const std::vector<std::string>& packages) {
  solve::Question question;
  for (const std::string& package : packages) question.requests.push_back({.package = package});
  return question;
}

// With the wording of a conflict.
solve::Outcome SolveAndWord(const solve::Question& question, const select::CatalogList& catalogs) {
  solve::Outcome outcome = solve::Solve(question, catalogs).value().outcome;
  if (outcome.conflict) benchmark::DoNotOptimize(solve::Explain(*outcome.conflict));
  return outcome;
}

void Describe(benchmark::State& state, const solve::Outcome& outcome) {
  state.counters["bundles"] = static_cast<double>(outcome.picks.size());
  state.counters["sat"] = outcome.used_sat ? 1 : 0;
}

void SolveReal(benchmark::State& state, const std::vector<std::string>& packages) {
  const solve::Question question = Requesting(packages);
  Describe(state, SolveAndWord(question, LeanCatalog()));
  while (state.KeepRunning()) benchmark::DoNotOptimize(SolveAndWord(question, LeanCatalog()));
}

// The first hundred packages that go together, those with dependencies before the others.
void SolveHundredRequests(benchmark::State& state) {
  std::vector<std::string> packages;
  for (const bool needy : {true, false}) {
    for (const catalog::Package& package : LeanCatalog().catalogs().front().snapshot->packages()) {
      if (packages.size() == 100 || package.bundles.front().DependencyType().empty() == needy) continue;
      packages.emplace_back(package.name);
      if (SolveAndWord(Requesting(packages), LeanCatalog()).conflict) packages.pop_back();
    }
  }
  SolveReal(state, packages);
}

// Each version of a link needs the next link in that version or a later one. The last link of a chain has
// only the lower half of the versions, so the best choices fail a hundred steps down.
select::CatalogList Chains(int count) {
  std::string text;
  for (int link = 0; link < count * kChainLength; ++link) {
    const bool is_last = (link + 1) % kChainLength == 0;
    std::string entries;
    for (int version = 1; version <= (is_last ? kChainVersions / 2 : kChainVersions); ++version) {
      const std::string need = fmt::format(
          R"(,{{"type":"olm.package.required","value":{{"packageName":"p{}","versionRange":">={}.0.0"}}}})",
          link + 1, version);
      text += fmt::format(R"({{"schema":"olm.bundle","package":"p{0}","name":"v{1}","properties":[)"
                          R"({{"type":"olm.package","value":{{"version":"{1}.0.0"}}}}{2}]}})"
                          "\n",
                          link, version, is_last ? "" : need);
      entries += fmt::format(R"({}{{"name":"v{}","replaces":"v{}"}})", version == 1 ? "" : ",", version,
                             version - 1);
    }
    text += fmt::format(R"({{"schema":"olm.channel","package":"p{}","name":"stable","entries":[{}]}})"
                        "\n",
                        link, entries);
  }
  const TempDir folder = TempDir::Create().value();
  Require(WriteFile(folder.path() / "catalog.json", text).ok(), "cannot write a catalog");
  return select::CatalogList({LoadCatalog(folder.path())});
}

constexpr int kChains = 26;  // Just over 50,000 bundles.

void SolveOneChainOfMany(benchmark::State& state) {
  const select::CatalogList small = Chains(1);
  const select::CatalogList large = Chains(kChains);
  const solve::Question question = Requesting({"p0"});
  Describe(state, SolveAndWord(question, large));
  Report(
      state,
      TimeByTurns(
          state, Clock::kCpu, [&] { SolveAndWord(question, large); }, [&] { SolveAndWord(question, small); }),
      "a catalog of that chain alone", 1.1);
}

void SolveEveryChain(benchmark::State& state) {
  const select::CatalogList catalogs = Chains(kChains);
  solve::Question question;
  for (int chain = 0; chain < kChains; ++chain)
    question.requests.push_back({.package = fmt::format("p{}", chain * kChainLength)});
  while (state.KeepRunning()) Describe(state, SolveAndWord(question, catalogs));
}

// A first install without dependencies, among installed members that have five APIs each.
void PlanAmongOthers(benchmark::State& state) {
  std::vector<solve::Member> members(state.range(0));
  std::vector<const solve::Member*> others;
  for (solve::Member& member : members) {
    member.key = member.request.package = fmt::format("other{}", others.size());
    std::string properties;
    for (int api = 0; api < 5; ++api) {
      properties +=
          fmt::format(R"({}{{"type":"olm.gvk","value":{{"group":"{}","version":"v1","kind":"K{}"}}}})",
                      api == 0 ? '[' : ',', member.key, api);
    }
    member.installed = solve::Held::Parse(member.key, member.key, "1.0.0", properties + "]");
    others.push_back(&member);
  }
  const solve::Member self{.key = "self", .request = {.package = "cert-manager"}};
  Require(solve::PlanFor(self, others, LeanCatalog()).target != nullptr, "there is no target");
  while (state.KeepRunning()) benchmark::DoNotOptimize(solve::PlanFor(self, others, LeanCatalog()));
}

// NOLINTBEGIN(bugprone-*,clang-analyzer-*): Google Benchmark's macros.
BENCHMARK_CAPTURE(SolveReal, NoDependencies, {"cert-manager"});
BENCHMARK_CAPTURE(SolveReal, ThreeDependencies, {"kuadrant-operator"});
BENCHMARK_CAPTURE(SolveReal, Unsatisfiable, {"shipwright-operator"});
BENCHMARK(SolveHundredRequests);
BENCHMARK(SolveOneChainOfMany)->Iterations(51);
BENCHMARK(SolveEveryChain)->Iterations(3);
BENCHMARK(PlanAmongOthers)->Arg(100)->Arg(1000);
// NOLINTEND(bugprone-*,clang-analyzer-*)

}  // namespace
}  // namespace chandler::bench
