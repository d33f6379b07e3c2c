#include "cli/standing.h"

#include "libs/common/kube/manifest.h"
#include "services/resolver/controllers/kinds.h"
#include "services/status/aggregate/stored.h"

namespace chandler::cli {
namespace {

// Matches a condition; an empty status or reason matches any. The first rule that matches decides.
struct StandingRule {
  StatusKind kind;
  std::string_view type;
  std::string_view status;
  std::string_view reason;
  Level level;
  std::string_view state;
};

constexpr StandingRule kStandingRules[] = {
    {kOperatorLine, "Available", "False", "", Level::kUnhealthy, "Unavailable"},
    {kOperatorLine, "Available", "Unknown", "", Level::kUnhealthy, "Unavailable"},
    {kOperatorLine, "Degraded", "True", "", Level::kUnhealthy, "Degraded"},
    {kOperatorLine, "Degraded", "Unknown", "", Level::kUnhealthy, "Degraded"},
    {kOperatorLine, "Progressing", "True", "", Level::kNotice, "Progressing"},
    {kOperatorLine, "Upgradeable", "False", "", Level::kNotice, "NotUpgradeable"},
    {kOperatorLine, "Available", "True", "", Level::kHealthy, "Available"},

    {kCatalogLine, "Serving", "False", "UserSpecifiedUnavailable", Level::kNotice, "Disabled"},
    {kCatalogLine, "Progressing", "", "Blocked", Level::kUnhealthy, "Blocked"},
    {kCatalogLine, "Progressing", "", "Retrying", Level::kUnhealthy, "Retrying"},
    {kCatalogLine, "Serving", "False", "", Level::kUnhealthy, "Unavailable"},
    {kCatalogLine, "Serving", "True", "", Level::kHealthy, "Serving"},

    {kExtensionLine, "Progressing", "False", "", Level::kUnhealthy, "Blocked"},
    {kExtensionLine, "Progressing", "", "Retrying", Level::kUnhealthy, "Retrying"},
    {kExtensionLine, "Progressing", "", "RollingOut", Level::kNotice, "Progressing"},
    {kExtensionLine, "Installed", "False", "", Level::kUnhealthy, "NotInstalled"},
    {kExtensionLine, "Available", "False", "", Level::kUnhealthy, "Unavailable"},
    {kExtensionLine, "Deprecated", "True", "", Level::kNotice, "Deprecated"},
    {kExtensionLine, "Installed", "True", "", Level::kHealthy, "Installed"},
};

}  // namespace

std::span<const kube::Gvk> StatusKinds() {
  static const kube::Gvk kinds[] = {aggregate::kClusterOperatorKind, controllers::kCatalogKind,
                                    controllers::kExtensionKind};
  return kinds;
}

Ink InkOf(Level level) {
  constexpr Ink kInks[] = {Ink::kRed, Ink::kYellow, Ink::kGreen};
  return kInks[static_cast<size_t>(level)];
}

Standing StandingOf(size_t kind, const json::Value& object) {
  const aggregate::Stored stored = aggregate::StoredFromJson(json::At(object, "status"));
  Standing standing = {
      .level = Level::kNotice,
      .kind = kind,
      .name = kube::NameOf(object),
      .state = "Pending",
      .version = std::string(kind == kOperatorLine ? stored.OperatorVersion()
                                                   : json::Text(object, "status.install.bundle.version")),
      .message = "its controller has not yet reported on this spec"};
  for (const StandingRule& rule : kStandingRules) {
    const conditions::Condition* found =
        rule.kind == kind ? conditions::Find(stored.conditions, rule.type) : nullptr;
    if (found == nullptr || (!rule.status.empty() && rule.status != ToText(found->status)) ||
        (!rule.reason.empty() && rule.reason != found->reason)) {
      continue;
    }
    const bool is_outdated = found->observed_generation != 0 &&
                             found->observed_generation < json::Integer(object, "metadata.generation");
    if (is_outdated && rule.level == Level::kHealthy) break;
    standing.level = rule.level;
    standing.state = rule.state;
    standing.reason = found->reason;
    standing.message = found->message;
    break;
  }
  return standing;
}

}  // namespace chandler::cli
