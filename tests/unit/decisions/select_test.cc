#include <thread>

#include "services/resolver/select/deprecation.h"
#include "services/resolver/select/resolve.h"
#include "tests/support/base/matchers.h"
#include "tests/unit/decisions/sample_catalog.h"

namespace chandler::select {
namespace {

using selector::Selector;
using testing::HasSubstr;

Catalog Serving(std::string name, std::string_view content, int32_t priority = 0) {
  return {.name = std::move(name), .priority = priority, .snapshot = sample::Load(content)};
}

Catalog Down(int32_t priority) {
  return {.name = "down", .priority = priority, .problem = "connection refused"};
}

Installed At(const std::string& version) { return {"etcd.v" + version, version}; }

absl::StatusOr<Selector> Named(std::string_view name) {
  return Selector::Parse(fmt::format("{}={}", kCatalogNameLabel, name));
}

// "catalog/bundle", or the explanation.
std::string Outcome(const Request& request, const std::vector<Catalog>& catalogs) {
  const CatalogList list(catalogs);
  const Decision decision = Resolve(request, list);
  if (decision.failure) return Explain(request, *decision.failure);
  return fmt::format("{}/{}", decision.catalog->name, decision.winner()->name);
}

// The four conditions, each as "status:message" if it is True and otherwise as its status.
std::string Reported(const Request& request, const std::vector<Catalog>& catalogs) {
  const CatalogList list(catalogs);
  std::string text;
  for (const auto& condition : DeprecationConditions(Resolve(request, list).package, request.channels,
                                                     request.installed.value_or(Installed()).name)) {
    text += conditions::ToText(condition.status);
    text += condition.status == conditions::Truth::kTrue ? ":" + condition.message + "|" : "|";
  }
  return text;
}

TEST(ResolveTest, FollowsOneEdgeWithinChannelsAndRange) {
  const std::vector<Catalog> catalogs = {Serving("main", sample::Etcd())};
  const std::vector<std::pair<Request, std::string>> cases = {
      {{"etcd"}, "2.0.0"},
      {{"etcd", "<2"}, "1.2.0"},
      {{"etcd", "", {"stable", "unknown"}}, "1.2.0"},
      {{.package = "etcd", .installed = At("1.0.0")}, "1.1.0"},
      {{.package = "etcd", .installed = At("1.1.0")}, "2.0.0"},
      {{.package = "etcd", .installed = At("0.9.0")}, "2.0.0"},
      {{.package = "etcd", .channels = {"stable"}, .installed = At("1.2.0")}, "1.2.0"},
      {{.package = "etcd", .range = "1.0", .policy = Policy::kSelfCertified, .installed = At("junk")},
       "1.0.0"},
  };
  for (const auto& [request, want] : cases) EXPECT_EQ(Outcome(request, catalogs), "main/etcd.v" + want);
}

TEST(ResolveTest, DeprecationComesBeforePriorityAndNeverCausesADowngrade) {
  const Catalog high = Serving(
      "high",
      sample::Bundle("etcd", "3.0.0") + sample::Deprecations("etcd", {{"bundle", "etcd.v3.0.0", "bad"}}), 9);
  const Catalog low = Serving("low", sample::Etcd());
  EXPECT_EQ(Outcome({"etcd"}, {high, low}), "low/etcd.v2.0.0");
  EXPECT_EQ(
      Outcome({.package = "etcd", .policy = Policy::kSelfCertified, .installed = At("3.0.0")}, {high, low}),
      "high/etcd.v3.0.0");
  EXPECT_EQ(Outcome({"etcd"}, {Serving("old", sample::Bundle("etcd", "0.1.0"), 1), low}), "old/etcd.v0.1.0");
}

TEST(ResolveTest, EqualVersionsGoToTheInstalledBundleAndThenTheGreatestName) {
  const Catalog twins =
      Serving("c", sample::Bundle("etcd", "1.0.0", "", "b") + sample::Bundle("etcd", "1.0.0", "", "a"));
  EXPECT_EQ(Outcome({"etcd"}, {twins}), "c/b");
  EXPECT_EQ(Outcome({.package = "etcd", .installed = Installed{"a", "1.0.0"}}, {twins}), "c/a");
}

TEST(ResolveTest, AnUnreadableCatalogHoldsUpOnlyWhatItCouldChange) {
  const Catalog main =
      Serving("main", sample::Etcd() + sample::Deprecations("etcd", {{"bundle", "etcd.v1.0.0", "old"}}));
  const auto waits = HasSubstr(
      "from catalog \"down\": catalog \"down\" is not being served. It has no content yet (connection "
      "refused)");
  EXPECT_EQ(Outcome({"etcd"}, {main, Down(-1)}), "main/etcd.v2.0.0");
  EXPECT_EQ(Outcome({.package = "etcd", .selector = Named("main")}, {main, Down(1)}), "main/etcd.v2.0.0");
  EXPECT_THAT(Outcome({"etcd"}, {main, Down(0)}), waits);
  EXPECT_THAT(Outcome({"etcd", "1.0.0"}, {main, Down(-1)}), waits)
      << "it may have one that is not deprecated";
  EXPECT_THAT(Outcome({"etcd", "9"}, {main, Down(-1)}), waits) << "it may have the only match";
  EXPECT_THAT(Outcome({.package = "etcd", .policy = Policy::kSelfCertified, .installed = At("3.0.0")},
                      {main, Down(-1)}),
              waits)
      << "it may have the installed version";

  const Catalog broken =
      Serving("broken", sample::Channel("etcd", "c", "5") + sample::Bundle("other", "1.0.0"), 1);
  EXPECT_THAT(Outcome({"etcd"}, {main, broken}),
              HasSubstr("error loading package \"etcd\": catalog.yaml:2: parse channel"));
  EXPECT_EQ(Outcome({"other"}, {main, broken}), "broken/other.v1.0.0");
}

TEST(ExplainTest, GivesTheCauseAndARemedy) {
  const std::vector<Catalog> catalogs = {
      Serving("a", sample::Etcd() + sample::Bundle("tied", "1.0.0") +
                       sample::Bundle("suffixed", "1.15.0-r3") + sample::Channel("etcd", "bare", "") +
                       sample::Channel("hollow", "c", "")),
      Serving("b", sample::Bundle("tied", "2.0.0") + sample::Bundle("argocd-operator", "v1"))};
  const std::vector<std::pair<Request, std::string>> cases = {
      {{"etdcd"}, "No selected catalog has this package; did you mean etcd?"},
      {{"ArgoCD"}, "did you mean argocd-operator?"},
      {{"\x1b[2Jzebra"},
       R"(no bundles found for package "\x1b[2Jzebra". No selected catalog has this package; check)"},
      {{.package = "etcd", .selector = Named("b")}, "only in catalogs that the selector leaves out: a."},
      {{.package = "etcd", .selector = Named("z")}, "matches no catalog; change it to match one of: a, b."},
      {{.package = "etcd", .selector = Named("-")},
       "desired catalog selector is invalid: \"-\" is not a label value"},
      {{"hollow"}, "without any bundle"},
      {{"etcd", "", {"st\nable"}},
       R"(in channels [st\nable]. The package has no channel "st\nable"; its channels are: fast, stable.)"},
      {{"etcd", "", {"bare"}}, "hold no bundle; channels that do: fast, stable."},
      {{"etcd", "3"},
       "matching version \"3\". Versions on offer: 2.0.0, 1.2.0, 1.1.0, 1.0.0; change the range"},
      {{"etcd", "2", {"stable"}}, "only in other channels; request one of: fast."},
      {{"etcd", ">>1"}, "desired version range \">>1\" is invalid: expected a version"},
      {{"suffixed", ">=1.15.0 <1.16.0"},
       "1.15.0-r3 counts as a pre-release, which this range leaves out; the range \"~1.15.0-r3\" admits it."},
      {{"suffixed", "~1.15.0-r3"}, "a/suffixed.v1.15.0-r3"},
      {{.package = "etcd", .range = "1.2.0", .installed = At("1.0.0")},
       "installed bundle to 1.2.0; admit a next step (1.1.0) first, or set"},
      {{.package = "etcd", .installed = At("junk")},
       "error finding upgrade edges: the installed version \"junk\" is not"},
      {{"tied"}, "with the same priority [a b]. Raise the priority of one"},
      {{"argocd-operator"},
       "error getting resolved bundle version for bundle \"argocd-operator.vv1\": \"v1\" is not"},
  };
  for (const auto& [request, want] : cases) EXPECT_THAT(Outcome(request, catalogs), HasSubstr(want));
  EXPECT_THAT(Outcome({"etcd"}, {}), HasSubstr("No catalog is available"));
}

TEST(ResolveTest, FallsBackOnlyWhenNoCatalogIsSelectedAndTheInstalledVersionWillDo) {
  const CatalogList catalogs({Down(0)});
  const std::vector<std::pair<Request, bool>> cases = {
      {{.selector = Named("gone"), .installed = At("1.0.0")}, true},
      {{.range = "1.x", .selector = Named("gone"), .installed = At("1.0.0+2")}, true},
      {{.selector = Named("gone")}, false},
      {{.range = "2.x", .selector = Named("gone"), .installed = At("1.0.0")}, false},
      {{.selector = Named("-"), .installed = At("1.0.0")}, false},
      {{.installed = At("1.0.0")}, false},
  };
  for (const auto& [request, falls_back] : cases) {
    const Decision decision = Resolve(request, catalogs);
    EXPECT_EQ(decision.FallsBack(), falls_back) << Explain(request, *decision.failure);
  }
}

TEST(DeprecationTest, ReportsTheInstalledBundleFromTheCatalogThatWonOrLeads) {
  const Catalog noisy = Serving("noisy",
                                sample::Etcd() + sample::Deprecations("etcd", {{"bundle", "etcd.v1.0.0", "B"},
                                                                               {"channel", "stable", "C1"},
                                                                               {"channel", "fast", "C2"},
                                                                               {"package", "", "P"}}),
                                1);
  const Catalog quiet = Serving("quiet", sample::Etcd());
  const Request upgrade{.package = "etcd", .channels = {"stable"}, .installed = At("1.0.0")};
  const Request hopeless{.package = "etcd", .range = "9", .channels = {"stable"}, .installed = At("1.0.0")};
  EXPECT_EQ(Reported({"etcd"}, {noisy, quiet}), "True:P\nC1\nC2|True:P|True:C1\nC2|Unknown|");
  EXPECT_EQ(Reported(upgrade, {noisy, quiet}), "True:P\nC1\nB|True:P|True:C1|True:B|");
  EXPECT_EQ(Reported(hopeless, {noisy, quiet, Down(0)}), "True:P\nC1\nB|True:P|True:C1|True:B|");
  EXPECT_EQ(Reported(upgrade, {quiet}), "False|False|False|False|");
  for (const std::vector<Catalog>& unclear :
       {std::vector<Catalog>{}, {Down(0)}, {noisy, Down(1)}, {noisy, Serving("twin", sample::Etcd(), 1)}}) {
    EXPECT_EQ(Reported(upgrade, unclear), "Unknown|Unknown|Unknown|Unknown|");
    EXPECT_EQ(Reported(hopeless, unclear), "Unknown|Unknown|Unknown|Unknown|");
  }
}

TEST(DeprecationTest, AnEntryWithoutAMessageStillCounts) {
  const Catalog terse =
      Serving("c", sample::Etcd() + sample::Deprecations("etcd", {{"bundle", "etcd.v1.0.0", ""}}));
  EXPECT_THAT(Reported({.package = "etcd", .installed = At("1.0.0")}, {terse}),
              testing::EndsWith("|False|False|True:bundle \"etcd.v1.0.0\" is deprecated|"));
}

TEST(CatalogHolderTest, AReaderKeepsItsListWhileAnotherThreadReplacesIt) {
  CatalogHolder holder;
  EXPECT_EQ(holder.Get(), nullptr);
  holder.Set({Serving("main", sample::Etcd())});
  const std::shared_ptr<const CatalogList> held = holder.Get();
  std::thread([&] { holder.Set({}); }).join();
  EXPECT_EQ(Resolve({"etcd"}, *held).winner()->name, "etcd.v2.0.0");
  EXPECT_TRUE(holder.Get()->catalogs().empty());
}

}  // namespace
}  // namespace chandler::select
