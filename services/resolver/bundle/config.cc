#include "services/resolver/bundle/config.h"

#include "libs/common/base/dns_names.h"
#include "services/resolver/bundle/csv.h"
#include "services/resolver/bundle/shape.h"

namespace chandler::bundle {
namespace {

constexpr std::string_view kWatchNamespace = "watchNamespace";
constexpr std::string_view kDeploymentConfig = "deploymentConfig";
constexpr std::string_view kLabelPattern = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";  // For messages.

// The first thing that is wrong with it, or "". `given` is null if the key is absent.
std::string WatchNamespaceMistake(const json::Value* given, const json::Value& csv,
                                  std::string_view install_namespace) {
  const std::set<std::string_view> modes = SupportedModes(csv);
  const bool own = modes.contains(kOwnNamespace);
  const bool single = modes.contains(kSingleNamespace);
  if (given != nullptr && !own && !single) return UnknownField(kWatchNamespace);
  if (given == nullptr || given->is_null())
    return modes.contains(kAllNamespaces) ? "" : MissingField(kWatchNamespace);
  if (!given->is_string()) return WrongType(kWatchNamespace, *given, "string");

  const std::string_view name = json::Text(*given);
  const std::string field = "field " + Quote(kWatchNamespace);
  if (name.empty()) return field + " must have minimum length of 1 (len=0)";
  if (name.size() > kMaxDnsLabelBytes) {
    return fmt::format("{} must have maximum length of {} (len={})", field, kMaxDnsLabelBytes, name.size());
  }
  if (!IsDnsLabel(name)) return fmt::format("{} must match pattern {}", field, Quote(kLabelPattern));
  if (name == install_namespace ? own : single) return "";
  return fmt::format(
      "invalid format for {}: invalid value {}: must be {}", field, Quote(name),
      own ? Quote(install_namespace) +
                " (the namespace where the operator is installed) because this "
                "operator only supports OwnNamespace install mode"
          : "different from " + Quote(install_namespace) +
                " (the install namespace) because this operator uses SingleNamespace install mode to "
                "watch a different namespace");
}

absl::Status ConfigError(std::string_view context, std::vector<std::string> lines) {
  std::ranges::sort(lines);
  return absl::InvalidArgumentError(fmt::format("{}: {}{}", context,
                                                lines.size() > 1 ? "multiple errors found:\n  - " : "",
                                                fmt::join(lines, "\n  - ")));
}

}  // namespace

absl::StatusOr<Config> ReadConfig(const json::Value& given, const json::Value& csv,
                                  std::string_view install_namespace) {
  constexpr std::string_view kContext = "invalid ClusterExtension configuration: invalid configuration";
  if (!given.is_null() && !given.is_object())
    return ConfigError(kContext, {WrongType("inline", given, "object")});
  const json::Object& members = json::Members(given);
  Config config = {.watch_namespace = std::string(json::Text(given, kWatchNamespace)),
                   .deployment = json::At(given, kDeploymentConfig)};
  Mistakes mistakes;
  if (members.contains(kDeploymentConfig)) {
    mistakes = Conform(config.deployment, "DeploymentConfig", Reading::kStrict, kDeploymentConfig);
  }
  for (const auto& member : members) {
    const std::string_view key = member.key();
    if (key != kWatchNamespace && key != kDeploymentConfig) mistakes.of_form.push_back(UnknownField(key));
  }
  if (std::string line = WatchNamespaceMistake(members.if_contains(kWatchNamespace), csv, install_namespace);
      !line.empty()) {
    mistakes.of_form.push_back(std::move(line));
  }
  if (!mistakes.of_form.empty()) return ConfigError(kContext, std::move(mistakes.of_form));
  if (!mistakes.of_value.empty())
    return ConfigError("invalid deploymentConfig", std::move(mistakes.of_value));
  return config;
}

}  // namespace chandler::bundle
