#include "services/resolver/preview/request.h"

#include "libs/common/json/documents.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/controllers/steering.h"
#include "services/resolver/rollout/inventory.h"

namespace chandler::preview {
namespace {

absl::StatusOr<json::Value> Ask(kube::Client& client, const kube::User& caller, kube::Call call) {
  call.impersonate = caller;
  return client.ReadJson(std::move(call));
}

absl::StatusOr<json::Value> AsIfApplied(kube::Client& client, const kube::User& caller,
                                        std::string_view text) {
  absl::StatusOr<json::Value> manifest = json::ParseDocument(text);
  RETURN_IF_ERROR(Prefixed("manifest", manifest.status()));
  const kube::Ref ref = rollout::RefOf(*manifest);
  if (ref.gvk != controllers::kExtensionKind || ref.name.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("the manifest must be a ClusterExtension of {}, with a name",
                    controllers::kExtensionKind.ApiVersion()));
  }
  const absl::StatusOr<json::Value> stored = Ask(client, caller, kube::Get(ref));
  if (!absl::IsNotFound(stored.status())) RETURN_IF_ERROR(stored);
  json::Value metadata = stored.ok() ? json::At(*stored, "metadata") : json::Object{{"name", ref.name}};
  for (const char* field : {"labels", "annotations"})
    json::Edit(metadata)[field] = json::At(json::At(*manifest, "metadata"), field);
  json::Edit(*manifest)["metadata"] = std::move(metadata);
  kube::Call call = (stored.ok() ? kube::Replace : kube::Create)(ref, json::Serialize(*manifest));
  call.query.insert({{"dryRun", "All"}, {"fieldValidation", "Strict"}});
  return Ask(client, caller, std::move(call));
}

}  // namespace

absl::StatusOr<kube::Object> RequestedExtension(kube::Client& client, const kube::User& caller,
                                                const resolver::v1::PreviewRequest& request) {
  if (!request.has_manifest() && request.name().empty())
    return absl::InvalidArgumentError("name or manifest is required");
  ASSIGN_OR_RETURN(json::Value extension,
                   request.has_manifest()
                       ? AsIfApplied(client, caller, request.manifest())
                       : Ask(client, caller, kube::Get({controllers::kExtensionKind, "", request.name()})));
  if (!json::Text(extension, "metadata.deletionTimestamp").empty())
    return absl::FailedPreconditionError("the extension is being uninstalled");
  json::Object& source = json::Edit(extension, "spec.source.catalog");
  if (request.has_version_range()) source["version"] = request.version_range();
  if (!request.channels().empty())
    source["channels"] = json::ToArray({request.channels().begin(), request.channels().end()});
  json::Object& annotations = json::Edit(extension, "metadata.annotations");
  if (request.has_version_range() || !request.channels().empty())
    annotations.erase(controllers::kRollbackAnnotation);
  if (!request.rollback_to().empty()) annotations[controllers::kRollbackAnnotation] = request.rollback_to();
  return kube::ReadObject(json::Serialize(extension), {.fields = {"spec", "status"}});
}

}  // namespace chandler::preview
