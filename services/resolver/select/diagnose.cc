#include "services/resolver/select/diagnose.h"

#include <algorithm>
#include <numeric>
#include <set>

#include <absl/strings/ascii.h>

namespace chandler::select {
namespace {

using Kind = Cause::Kind;
using Bundles = std::vector<const catalog::Bundle*>;

constexpr size_t kMaxNearNames = 3;
constexpr size_t kMaxComparedBytes = 253;  // The longest package name that a ClusterExtension can ask for.
constexpr size_t kMaxChannelCauses = 3;

// The insertions, deletions and replacements that turn `a` into `b`, or more than `limit`.
size_t EditDistance(std::string_view a, std::string_view b, size_t limit, std::vector<size_t>& row) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > limit) return limit + 1;
  row.resize(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
    if (std::ranges::min(row) > limit) return limit + 1;
  }
  return row.back();
}

// Misspellings first, then names that hold the wanted one or are held by it, as "argocd-operator" and
// "argocd".
std::vector<std::string> NearNames(std::string_view package, std::span<const Catalog* const> catalogs) {
  if (package.size() > kMaxComparedBytes) return {};
  const std::string wanted = absl::AsciiStrToLower(ToAbsl(package));
  const size_t limit = wanted.size() < 5 ? 1 : 2;
  std::set<std::pair<size_t, std::string_view>> near;
  std::vector<size_t> row;
  for (const Catalog* one : catalogs) {
    for (const catalog::Package& offered : one->snapshot->packages()) {
      const auto [shorter, longer] = std::minmax<std::string_view>(
          {wanted, offered.name}, [](std::string_view a, std::string_view b) { return a.size() < b.size(); });
      if (const size_t distance = EditDistance(wanted, offered.name, limit, row); distance <= limit) {
        near.emplace(distance, offered.name);
      } else if (shorter.size() >= 3 && longer.find(shorter) != std::string_view::npos) {
        near.emplace(longer.size() - shorter.size(), offered.name);
      }
    }
  }
  std::vector<std::string> names;
  for (const auto& [distance, name] : near) {
    if (names.size() < kMaxNearNames) names.emplace_back(name);
  }
  return names;
}

Cause WhyNoPackage(const Request& request, const CatalogList& list) {
  std::vector<const Catalog*> selected;
  std::vector<std::string> all;
  std::vector<std::string> holders;
  for (const Catalog& one : list.catalogs()) {
    all.push_back(one.name);
    if (request.selector->Matches(one.labels)) selected.push_back(&one);
    if (one.snapshot != nullptr && one.snapshot->Find(request.package) != nullptr)
      holders.push_back(one.name);
  }
  if (all.empty()) return {Kind::kNoCatalogs};
  if (selected.empty()) return {Kind::kNoCatalogSelected, {}, all};
  if (!holders.empty()) return {Kind::kPackageElsewhere, {}, holders};
  return {Kind::kUnknownPackage, {}, NearNames(request.package, selected)};
}

// From all sources, the highest version first.
Bundles Passing(std::span<const Source> sources, const Filter& filter) {
  Bundles bundles;
  for (const Source& source : sources)
    std::ranges::copy(filter.Apply(*source.package), std::back_inserter(bundles));
  std::ranges::sort(bundles, [](const catalog::Bundle* a, const catalog::Bundle* b) {
    return std::tie(a->version, a->name) > std::tie(b->version, b->name);
  });
  return bundles;
}

std::vector<std::string> VersionsOf(const Bundles& bundles) {
  std::vector<std::string> versions;
  for (const catalog::Bundle* bundle : bundles) {
    if (bundle->version && (versions.empty() || versions.back() != bundle->version->text)) {
      versions.emplace_back(bundle->version->text);
    }
  }
  return versions;
}

// The sorted names of the channels that hold a bundle, within `range` if there is one.
std::vector<std::string> ChannelsOffering(std::span<const Source> sources, const version::Range* range) {
  const auto fits = [&](const catalog::Entry& entry) {
    return entry.bundle != nullptr &&
           (range == nullptr || (entry.bundle->version && range->Contains(*entry.bundle->version)));
  };
  std::set<std::string_view> names;
  for (const Source& source : sources) {
    for (const catalog::Channel& channel : source.package->channels) {
      if (std::ranges::any_of(channel.entries, fits)) names.insert(channel.name);
    }
  }
  return {names.begin(), names.end()};
}

std::vector<Cause> UnknownChannels(const Request& request, std::span<const Source> sources) {
  std::vector<Cause> causes;
  for (const std::string& name : request.channels) {
    const auto has_it = [&](const Source& source) { return source.package->FindChannel(name) != nullptr; };
    if (causes.size() < kMaxChannelCauses && std::ranges::none_of(sources, has_it)) {
      causes.push_back({Kind::kUnknownChannel, name, ChannelsOffering(sources, nullptr)});
    }
  }
  return causes;
}

// The highest of `bundles` that the range would contain but for its pre-release.
std::optional<Cause> PrereleaseLeftOut(const Bundles& bundles, const version::Range& range) {
  for (const catalog::Bundle* bundle : bundles) {
    if (!bundle->version || range.Contains(*bundle->version)) continue;
    version::Version plain = *bundle->version;
    plain.prerelease = {};
    if (range.Contains(plain)) {
      return Cause{Kind::kPrereleaseLeftOut, std::string(plain.text), {fmt::format("~{}", plain.text)}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Cause> Diagnose(const Request& request, const CatalogList& catalogs,
                            std::span<const Source> sources, const Filter& filter) {
  if (sources.empty()) return {WhyNoPackage(request, catalogs)};
  if (Passing(sources, {}).empty()) return {{Kind::kNoBundles}};

  std::vector<Cause> causes = UnknownChannels(request, sources);
  const Bundles in_channels = Passing(sources, {.channels = filter.channels});
  if (in_channels.empty()) {
    if (causes.empty()) causes.push_back({Kind::kEmptyChannels, {}, ChannelsOffering(sources, nullptr)});
    return causes;
  }

  const Bundles in_range = Passing(sources, {.channels = filter.channels, .range = filter.range});
  if (in_range.empty()) {
    if (std::optional<Cause> cause = PrereleaseLeftOut(in_channels, *filter.range)) causes.push_back(*cause);
    if (std::vector<std::string> others = ChannelsOffering(sources, filter.range); !others.empty()) {
      causes.push_back({Kind::kOtherChannels, {}, std::move(others)});
    }
    causes.push_back({Kind::kNoVersionInRange, {}, VersionsOf(in_channels)});
    return causes;
  }

  Filter any_version = filter;
  any_version.range = nullptr;
  Bundles next = Passing(sources, any_version);
  std::erase_if(next,
                [&](const catalog::Bundle* bundle) { return bundle->version == *filter.installed_version; });
  const catalog::Bundle& best = *in_range.front();
  causes.push_back(
      {Kind::kNoUpgradeEdge, std::string(best.version ? best.version->text : best.name), VersionsOf(next)});
  return causes;
}

}  // namespace chandler::select
