// Chandler's side of the comparisons that need no cluster. peer/main.go does the same work with OLM v1.

#include "bench/support.h"
#include "services/resolver/bundle/crd_upgrade.h"
#include "services/resolver/bundle/render.h"
#include "services/resolver/controllers/identity.h"
#include "services/resolver/select/deprecation.h"
#include "services/resolver/solve/plan.h"
#include "tests/support/base/paths.h"

namespace chandler::bench {
namespace {

std::filesystem::path RealBundle(std::string_view name) {
  return test::SharedPath(fmt::format("corpus/bundles/{}", name));
}

// A first install, as the controller decides it: the plan, the record of its target that later plans read,
// and the deprecation conditions.
void Decide(benchmark::State& state, const std::string& package, std::string_view want) {
  static const select::CatalogList catalogs({LoadCatalog(RealCatalog(kRich))});
  const solve::Member member = {.key = "ClusterExtension/bench", .request = {.package = package}};
  while (state.KeepRunning()) {
    const solve::Plan plan = solve::PlanFor(member, {}, catalogs);
    Require(plan.target != nullptr && plan.target->name == want, "another bundle was chosen");
    const auto target = controllers::BundleIdentity::Of(*plan.target);
    benchmark::DoNotOptimize(target.Key());
    benchmark::DoNotOptimize(
        solve::Held::Parse(target.package, target.name, target.version, target.properties));
    benchmark::DoNotOptimize(select::DeprecationConditions(plan.decision.package, {}, ""));
  }
}

void RenderEclipseChe(benchmark::State& state) {
  const std::filesystem::path folder = RealBundle("eclipse-che/7.121.0");
  while (state.KeepRunning()) {
    const auto objects = bundle::Render(bundle::Bundle::Read(folder).value(), "operators", nullptr,
                                        bundle::CertificateProvider::kCertManager);
    Require(objects.value().size() == 14, "the bundle does not give its 14 objects");
  }
}

// Both hold the same CRDs, in one order.
bool IsSafeUpgrade(const bundle::Bundle& live, const bundle::Bundle& proposed) {
  return std::ranges::equal(live.crds(), proposed.crds(), [](const json::Value& from, const json::Value& to) {
    return bundle::CheckCrdUpgrade(from, to).ok();
  });
}

void CheckCrd(benchmark::State& state) {
  const bundle::Bundle older = bundle::Bundle::Read(RealBundle("opentelemetry-operator/0.156.0")).value();
  const bundle::Bundle newer = bundle::Bundle::Read(RealBundle("opentelemetry-operator/0.157.0")).value();
  Require(!IsSafeUpgrade(newer, older), "the way back, which removes fields, is let through");
  while (state.KeepRunning()) Require(IsSafeUpgrade(older, newer), "the upgrade is refused");
}

// NOLINTBEGIN(bugprone-*,clang-analyzer-*): Google Benchmark's macros.
BENCHMARK_CAPTURE(Decide, kepler, "kepler-operator", "kepler-operator.v0.24.0")
    ->Name("Versus/DecideKepler")
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(Decide, dell, "dell-csm-operator", "dell-csm-operator.v1.11.3")
    ->Name("Versus/DecideDellCsm")
    ->Unit(benchmark::kMicrosecond);
BENCHMARK(RenderEclipseChe)->Name("Versus/RenderEclipseChe");
BENCHMARK(CheckCrd)->Name("Versus/CheckCrd");
// NOLINTEND(bugprone-*,clang-analyzer-*)

}  // namespace
}  // namespace chandler::bench
