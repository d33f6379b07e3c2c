#include "services/resolver/bundle/render.h"

#include "libs/common/base/dns_names.h"
#include "services/resolver/bundle/deployment.h"
#include "services/resolver/bundle/manifests.h"
#include "services/resolver/bundle/rbac.h"
#include "services/resolver/bundle/validate.h"
#include "services/resolver/bundle/webhooks.h"

namespace chandler::bundle {
namespace {

// Every Deployment gets a copy of the CSV's annotations, and every container one of the deploymentConfig,
// so without these a small input could ask for a huge result.
constexpr size_t kMaxDeployments = 100;
constexpr size_t kMaxCopiedBytes = size_t{16} << 20;

absl::Status CheckGrowth(const Install& install) {
  const json::Array& entries = DeploymentEntries(install.bundle.csv());
  if (entries.size() > kMaxDeployments) {
    return absl::FailedPreconditionError(
        fmt::format("unsupported bundle: it has more than {} deployments", kMaxDeployments));
  }
  size_t copied =
      entries.size() * json::Serialize(json::At(install.bundle.csv(), "metadata.annotations")).size();
  constexpr size_t kCertificateMountBytes = 256;
  const size_t config_bytes = kCertificateMountBytes + json::Serialize(install.config.deployment).size();
  for (const json::Value& entry : entries)
    copied += config_bytes * (1 + json::Items(entry, "spec.template.spec.containers").size());
  for (const Webhook& webhook : install.webhooks) {
    if (!webhook.converted_crds.empty())
      copied += webhook.converted_crds.size() * json::Serialize(*webhook.definition).size();
  }
  if (copied <= kMaxCopiedBytes) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("unsupported bundle: copies of its annotations and settings come to more than {} bytes",
                  kMaxCopiedBytes));
}

absl::Status AddCrds(const Install& install, Output& output) {
  StringMap<const Webhook*> converters;
  for (const Webhook& webhook : install.webhooks) {
    for (const std::string& crd : webhook.converted_crds) converters[crd] = &webhook;
  }
  for (json::Value crd : install.bundle.crds()) {
    if (const auto found = converters.find(json::Text(crd, "metadata.name")); found != converters.end()) {
      RETURN_IF_ERROR(UseConversionWebhook(install, *found->second, crd));
    }
    output.Add(std::move(crd));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<json::Value>> Render(const Bundle& bundle, std::string_view install_namespace,
                                                const json::Value& config, CertificateProvider provider) {
  if (!IsDnsLabel(install_namespace)) {
    return absl::InvalidArgumentError(
        fmt::format("{} is not a valid namespace name", Quote(install_namespace)));
  }
  RETURN_IF_ERROR(CheckSupported(bundle));
  ASSIGN_OR_RETURN(Config checked, ReadConfig(config, bundle.csv(), install_namespace));
  RETURN_IF_ERROR(Validate(bundle));
  const Install install = {bundle, install_namespace, std::move(checked), provider, Webhooks(bundle.csv())};
  RETURN_IF_ERROR(CheckGrowth(install));

  Output output;
  AddRbac(install, output);
  RETURN_IF_ERROR(AddCrds(install, output));
  for (json::Value object : bundle.other_objects()) {
    if (FindKnownKind(object)->namespaced) json::Edit(object, "metadata")["namespace"] = install_namespace;
    output.Add(std::move(object), /*overriding=*/true);
  }
  for (const json::Value& entry : DeploymentEntries(bundle.csv()))
    output.Add(RenderDeployment(install, entry));
  RETURN_IF_ERROR(AddWebhookObjects(install, output));
  return std::move(output).Finish();
}

}  // namespace chandler::bundle
