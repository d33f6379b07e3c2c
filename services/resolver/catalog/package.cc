#include "services/resolver/catalog/package.h"

#include <algorithm>

#include "libs/common/base/text.h"

namespace chandler::catalog {

std::string Fault::ToText() const {
  if (line == 0) return fmt::format("{}: {}", Escaped(file), message);
  return fmt::format("{}:{}: {}", Escaped(file), line, message);
}

bool IsRequirement(const Property& property) {
  return property.type == "olm.package.required" || property.type == "olm.gvk.required" ||
         property.type == "olm.label.required" || property.type == "olm.constraint";
}

std::string_view Bundle::DependencyType() const {
  const auto found = std::ranges::find_if(properties, IsRequirement);
  return found == properties.end() ? std::string_view() : found->type;
}

std::weak_ordering ComparePreference(const Bundle& a, const Bundle& b) {
  return a.deprecated != b.deprecated ? a.deprecated <=> b.deprecated : b.version <=> a.version;
}

bool Entry::UpgradesFrom(std::string_view bundle_name, const version::Version& version) const {
  const bool is_named = !bundle_name.empty() &&
                        (replaces == bundle_name || std::ranges::find(skips, bundle_name) != skips.end());
  return is_named || skip_range.Contains(version);
}

const Channel* Package::FindChannel(std::string_view channel) const {
  const auto found = std::ranges::lower_bound(channels, channel, {}, &Channel::name);
  return found != channels.end() && found->name == channel ? &*found : nullptr;
}

}  // namespace chandler::catalog
