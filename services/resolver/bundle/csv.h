#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"

// Views of a ClusterServiceVersion, which must outlive them.
namespace chandler::bundle {

inline constexpr std::string_view kAllNamespaces = "AllNamespaces";
inline constexpr std::string_view kOwnNamespace = "OwnNamespace";
inline constexpr std::string_view kSingleNamespace = "SingleNamespace";

inline constexpr std::string_view kValidatingWebhook = "ValidatingAdmissionWebhook";
inline constexpr std::string_view kMutatingWebhook = "MutatingAdmissionWebhook";
inline constexpr std::string_view kConversionWebhook = "ConversionWebhook";

struct Webhook {
  const json::Value* definition;
  std::string_view type;
  std::string_view name;         // As written, for messages.
  std::string_view object_name;  // Without a trailing "-".
  std::string_view deployment;
  int64_t port;
  std::vector<std::string> converted_crds;  // Empty unless it is a conversion webhook.
};

std::set<std::string_view> SupportedModes(const json::Value& csv);
std::vector<Webhook> Webhooks(const json::Value& csv);

inline const json::Array& DeploymentEntries(const json::Value& csv) {
  return json::Items(csv, "spec.install.spec.deployments");
}
inline const json::Array& NamespacePermissions(const json::Value& csv) {
  return json::Items(csv, "spec.install.spec.permissions");
}
inline const json::Array& ClusterPermissions(const json::Value& csv) {
  return json::Items(csv, "spec.install.spec.clusterPermissions");
}

}  // namespace chandler::bundle
