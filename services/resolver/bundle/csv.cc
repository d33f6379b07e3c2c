#include "services/resolver/bundle/csv.h"

namespace chandler::bundle {

std::set<std::string_view> SupportedModes(const json::Value& csv) {
  std::set<std::string_view> modes;
  for (const json::Value& mode : json::Items(csv, "spec.installModes")) {
    if (json::Flag(mode, "supported")) modes.insert(json::Text(mode, "type"));
  }
  return modes;
}

std::vector<Webhook> Webhooks(const json::Value& csv) {
  constexpr int64_t kDefaultPort = 443;
  std::vector<Webhook> webhooks;
  for (const json::Value& definition : json::Items(csv, "spec.webhookdefinitions")) {
    const std::string_view type = json::Text(definition, "type");
    const std::string_view name = json::Text(definition, "generateName");
    const int64_t port = json::Integer(definition, "containerPort");
    webhooks.push_back({.definition = &definition,
                        .type = type,
                        .name = name,
                        .object_name = name.substr(0, name.size() - (name.ends_with('-') ? 1 : 0)),
                        .deployment = json::Text(definition, "deploymentName"),
                        .port = port == 0 ? kDefaultPort : port});
    if (type == kConversionWebhook)
      webhooks.back().converted_crds = json::Texts(definition, "conversionCRDs");
  }
  return webhooks;
}

}  // namespace chandler::bundle
