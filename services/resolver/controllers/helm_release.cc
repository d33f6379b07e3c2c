#include "services/resolver/controllers/helm_release.h"

#include <absl/strings/escaping.h>

#include "libs/common/base/gzip.h"
#include "libs/common/json/documents.h"
#include "libs/common/kube/names.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

absl::StatusOr<std::string> SecretBytes(const json::Value& secret, std::string_view key) {
  const json::Value& encoded = json::At(json::At(secret, "data"), key);
  std::string bytes;
  if (encoded.is_string() && absl::Base64Unescape(ToAbsl(json::Text(encoded)), &bytes)) return bytes;
  return absl::InvalidArgumentError(
      fmt::format("Secret {} has no key {}", Quote(json::Text(secret, "metadata.name")), key));
}

absl::StatusOr<json::Value> InflatedRelease(std::string_view payload, size_t max_bytes) {
  ASSIGN_OR_RETURN(const std::string text, Gunzip(payload, max_bytes));
  absl::StatusOr<json::Value> release = json::Parse(text);
  if (!release.ok() || !json::At(*release, "manifest").is_string())
    return absl::InvalidArgumentError("it is not a Helm release with a manifest");
  return release;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FurtherChunks(const json::Value& index) {
  ASSIGN_OR_RETURN(const std::string text, SecretBytes(index, "extraChunks"));
  const absl::StatusOr<json::Value> list = json::Parse(text);
  if (list.ok() && (list->is_array() || list->is_null())) {
    std::vector<std::string> names = json::Texts(*list);
    if (names.size() < kMaxReleaseChunks && std::ranges::all_of(names, kube::IsPathSegment)) return names;
  }
  return absl::InvalidArgumentError(
      fmt::format("its extraChunks is not a list of fewer than {} names", kMaxReleaseChunks));
}

absl::StatusOr<std::string> ChunkOf(const json::Value& secret) { return SecretBytes(secret, "chunk"); }

absl::StatusOr<HelmRelease> DecodeHelmRelease(std::string_view payload, size_t max_bytes) {
  ASSIGN_OR_RETURN(const json::Value release, InflatedRelease(payload, max_bytes));
  absl::StatusOr<std::vector<json::Value>> objects = json::ParseDocuments(json::Text(release, "manifest"));
  if (!objects.ok()) return absl::InvalidArgumentError("its manifest is neither JSON nor YAML");
  for (size_t i = 0; i < objects->size(); ++i) {
    const kube::Ref ref = rollout::RefOf((*objects)[i]);
    if (ref.gvk.version.empty() || ref.gvk.kind.empty() || ref.name.empty()) {
      return absl::InvalidArgumentError(
          fmt::format("object {} of its manifest lacks apiVersion, kind or metadata.name", i + 1));
    }
  }
  return HelmRelease{json::TextMembers(release, "labels"),
                     std::string(Lookup(json::TextMembers(release, "chart.metadata.annotations"),
                                        rollout::kPropertiesAnnotation)),
                     *std::move(objects)};
}

}  // namespace chandler::controllers
