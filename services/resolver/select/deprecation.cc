#include "services/resolver/select/deprecation.h"

#include <algorithm>

#include "libs/common/base/text.h"

namespace chandler::select {
namespace {

using conditions::Truth;
using Scope = catalog::Deprecation::Scope;

void AppendLine(std::string_view line, std::string& text) {
  if (!text.empty() && !line.empty()) text += '\n';
  text += line;
}

// The messages of the entries in `scope` that `applies` to, one to a line. Empty only if there is no entry.
template <typename Predicate>
std::string Messages(const catalog::Package* package, Scope scope, std::string_view noun, Predicate applies) {
  std::string text;
  if (package == nullptr) return text;
  const catalog::Deprecation* silent = nullptr;
  for (const catalog::Deprecation& entry : package->deprecations) {
    if (entry.scope != scope || !applies(entry.name)) continue;
    if (entry.message.empty()) silent = &entry;
    AppendLine(entry.message, text);
  }
  if (!text.empty() || silent == nullptr) return text;
  return fmt::format("{} {} is deprecated", noun,
                     Quote(scope == Scope::kPackage ? package->name : silent->name));
}

}  // namespace

conditions::Conditions DeprecationConditions(const catalog::Package* package,
                                             std::span<const std::string> channels,
                                             std::string_view installed_bundle) {
  const std::string of_package =
      Messages(package, Scope::kPackage, "package", [](std::string_view) { return true; });
  const std::string of_channels = Messages(package, Scope::kChannel, "channel", [&](std::string_view name) {
    return channels.empty() || std::ranges::find(channels, name) != channels.end();
  });
  const std::string of_bundle = Messages(package, Scope::kBundle, "bundle", [&](std::string_view name) {
    return !installed_bundle.empty() && name == installed_bundle;
  });
  std::string of_all = of_package;
  AppendLine(of_channels, of_all);
  AppendLine(of_bundle, of_all);

  conditions::Conditions result;
  result.reserve(4);
  const auto add = [&](const char* type, const std::string& message, const char* otherwise) {
    if (package == nullptr) {
      result.push_back({type, Truth::kUnknown, "DeprecationStatusUnknown",
                        "deprecation status unknown: catalog data unavailable"});
    } else if (message.empty()) {
      result.push_back({type, Truth::kFalse, "NotDeprecated", otherwise});
    } else {
      result.push_back({type, Truth::kTrue, "Deprecated", message});
    }
  };
  add("Deprecated", of_all, "not deprecated");
  add("PackageDeprecated", of_package, "package not deprecated");
  add("ChannelDeprecated", of_channels, "channel not deprecated");
  if (installed_bundle.empty()) {
    result.push_back({"BundleDeprecated", Truth::kUnknown, "Absent", "no bundle installed yet"});
  } else {
    add("BundleDeprecated", of_bundle, "bundle not deprecated");
  }
  return result;
}

}  // namespace chandler::select
