#include <map>

#include <fmt/ranges.h>

#include "libs/common/base/dns_names.h"
#include "services/resolver/catalog/validate/report.h"

// The rules that need only the index.
namespace chandler::validate {
namespace {

using Names = absl::flat_hash_set<std::string_view>;

std::string Listed(const std::vector<std::string_view>& names) {
  constexpr size_t kMaxShown = 10;
  const auto shown = std::span(names).first(std::min(names.size(), kMaxShown));
  return fmt::format(
      "{:?}{}", fmt::join(shown, ", "),
      shown.size() < names.size() ? fmt::format(" and {} more", names.size() - shown.size()) : "");
}

void CheckGraph(const catalog::Channel& channel, const Report& report) {
  const std::string name = Quote(channel.name);
  absl::flat_hash_map<std::string_view, const catalog::Entry*> entries;
  std::vector<std::string_view> in_order;
  Names replaced;
  Names skipped;
  for (const catalog::Entry& entry : channel.entries) {
    if (entries.emplace(entry.name, &entry).second) {
      in_order.push_back(entry.name);
    } else {
      report.Add(channel.location, "channel {} lists {} more than once", name, Quote(entry.name));
    }
    if (!entry.replaces.empty()) replaced.insert(entry.replaces);
    skipped.insert(entry.skips.begin(), entry.skips.end());
  }
  std::vector<std::string_view> heads = in_order;
  std::erase_if(heads, [&](std::string_view one) { return replaced.contains(one) || skipped.contains(one); });
  if (heads.empty())
    return report.Add(channel.location, "channel {} has no head: every entry is replaced or skipped", name);
  if (heads.size() > 1) {
    return report.Add(channel.location,
                      "channel {} has {} heads, {}; all but one must be replaced or skipped", name,
                      heads.size(), Listed(heads));
  }
  Names chain;
  for (auto link = entries.find(heads.front()); link != entries.end() && !skipped.contains(link->first);
       link = entries.find(link->second->replaces)) {
    if (!chain.insert(link->first).second) {
      return report.Add(channel.location, "channel {} has a cycle: the replaces chain comes back to {}", name,
                        Quote(link->first));
    }
  }
  std::erase_if(in_order, [&](std::string_view one) { return chain.contains(one) || skipped.contains(one); });
  if (!in_order.empty()) {
    report.Add(channel.location, "channel {} strands {}: neither skipped nor on the replaces chain from {}",
               name, Listed(in_order), Quote(heads.front()));
  }
}

void CheckChannel(const catalog::Channel& channel, const Report& report) {
  const std::string name = Quote(channel.name);
  if (channel.name.empty()) report.Add(channel.location, "a channel has no name");
  if (channel.entries.empty()) return report.Add(channel.location, "channel {} has no entries", name);
  for (const catalog::Entry& entry : channel.entries) {
    if (entry.bundle == nullptr)
      report.Add(channel.location, "channel {} lists {}, but there is no such bundle", name,
                 Quote(entry.name));
    if (std::ranges::any_of(entry.skips, &std::string_view::empty))
      report.Add(channel.location, "{} in channel {} has an empty item in skips", Quote(entry.name), name);
    if (entry.skip_range_text.empty()) continue;
    if (const auto range = version::CatalogRange::Parse(entry.skip_range_text); !range.ok()) {
      report.Add(channel.location, "the skipRange {} of {} in channel {} does not parse: {}",
                 Quote(entry.skip_range_text), Quote(entry.name), name, range.status());
    }
  }
  CheckGraph(channel, report);
}

void CheckBundles(const catalog::Package& package, const Report& report) {
  Names listed;
  for (const catalog::Channel& channel : package.channels) {
    for (const catalog::Entry& entry : channel.entries) listed.insert(entry.name);
  }
  std::map<std::pair<std::string_view, std::string_view>, std::string_view> by_version;
  for (const catalog::Bundle& bundle : package.bundles) {
    const std::string name = Quote(bundle.name);
    if (bundle.name.empty()) report.Add(bundle.location, "a bundle has no name");
    if (!listed.contains(bundle.name)) report.Add(bundle.location, "bundle {} is in no channel", name);
    if (!bundle.image.empty() && !IsImageReference(bundle.image))
      report.Add(bundle.location, "the image {} of bundle {} is not an image reference", Quote(bundle.image),
                 name);
    if (!bundle.version) {
      report.Add(bundle.location, "bundle {} has no usable version: {}", name, bundle.version_error);
      continue;
    }
    const auto [first, is_new] =
        by_version.try_emplace({bundle.version->text, bundle.version->release.value_or("")}, bundle.name);
    if (!is_new)
      report.Add(bundle.location, "bundle {} has the same version and release as {}", name,
                 Quote(first->second));
  }
}

void CheckDeprecations(const catalog::Package& package, const catalog::Location& at, const Report& report) {
  using enum catalog::Deprecation::Scope;
  Names bundles;
  for (const catalog::Bundle& bundle : package.bundles) bundles.insert(bundle.name);
  StringSet seen;
  for (const catalog::Deprecation& entry : package.deprecations) {
    const std::string subject = entry.scope == kPackage
                                    ? "the package"
                                    : (entry.scope == kChannel ? "channel " : "bundle ") + Quote(entry.name);
    if (!seen.insert(subject).second) report.Add(at, "{} is deprecated more than once", subject);
    if (entry.message.empty()) report.Add(at, "the deprecation of {} has no message", subject);
    if (entry.scope == kPackage) {
      if (!entry.name.empty()) report.Add(at, "the deprecation of the package must not have a name");
    } else if (entry.scope == kChannel ? !package.FindChannel(entry.name) : !bundles.contains(entry.name)) {
      report.Add(at, "{} is deprecated, but does not exist", subject);
    }
  }
}

}  // namespace

void CheckRules(const catalog::Package& package, const catalog::Location* deprecations,
                std::vector<Finding>& findings) {
  const Report report{package.name, findings};
  const std::string name = Quote(package.name);
  catalog::Location at = package.location;
  if (at.file.empty()) {
    if (deprecations != nullptr) at = *deprecations;
    if (!package.bundles.empty()) at = package.bundles.front().location;
    if (!package.channels.empty()) at = package.channels.front().location;
    report.Add(at, "package {} has no olm.package document", name);
  } else if (package.channels.empty()) {
    report.Add(at, "package {} has no channel", name);
  } else if (package.default_channel.empty()) {
    report.Add(at, "package {} has no defaultChannel", name);
  } else if (package.FindChannel(package.default_channel) == nullptr) {
    report.Add(at, "the defaultChannel {} is not a channel of package {}", Quote(package.default_channel),
               name);
  }
  if (!IsDnsLabel(package.name))
    report.Add(at, "the package name {} is not a DNS label: at most 63 of a-z, 0-9 and inner hyphens", name);
  for (const catalog::Channel& channel : package.channels) CheckChannel(channel, report);
  CheckBundles(package, report);
  CheckDeprecations(package, deprecations != nullptr ? *deprecations : at, report);
}

std::vector<Finding> CheckIndex(const catalog::Snapshot& snapshot) {
  std::vector<Finding> findings;
  for (const catalog::Package& package : snapshot.packages()) {
    if (package.error) {
      findings.push_back({Effect::kBreaksPackage, std::string(package.name), *package.error});
    } else {
      CheckRules(package, nullptr, findings);
    }
  }
  SortByPlace(findings);
  return findings;
}

}  // namespace chandler::validate
