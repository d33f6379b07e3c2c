#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"

namespace chandler::bundle {

// Far above the largest published bundles.
inline constexpr size_t kMaxBundleBytes = size_t{64} << 20;

// The files of `folder` that Bundle::FromFiles reads. Fails as Bundle::Read does.
absl::StatusOr<TextMap> ReadBundleFiles(const std::filesystem::path& folder);

// A registry+v1 bundle. Immutable, cheap to copy, and safe to share between threads.
class Bundle {
 public:
  // Reads manifests/ and metadata/. FailedPrecondition: the bundle is malformed, so a retry cannot help.
  // NotFound: there is no such folder. Unavailable: a file could not be read.
  static absl::StatusOr<Bundle> Read(const std::filesystem::path& folder);

  // The same, from contents by path ("manifests/csv.yaml").
  static absl::StatusOr<Bundle> FromFiles(const TextMap& files);

  // Each is empty if the bundle does not say.
  std::string_view package() const;
  std::string_view csv_name() const;
  std::string_view version() const;
  std::string_view min_kube_version() const;
  // The olm.properties annotation with metadata/properties.yaml merged in: a JSON array of {type, value}.
  std::string_view properties() const;

  bool HasWebhooks() const;

  // Whether the bundle asks for rights on OperatorConditions or mentions OPERATOR_CONDITION_NAME. False
  // proves nothing: OLM v0 supplies both unasked, so most operators that use the API show no sign of it.
  bool MentionsOperatorCondition() const;

  // The CRDs and APIs that the CSV requires of the cluster, as sorted "Kind.version.group".
  std::vector<std::string> RequiredApis() const;

  // FailedPrecondition if a server with this gitVersion ("v1.30.2-eks-1") is older than minKubeVersion.
  absl::Status CheckKubeVersion(std::string_view server_version) const;

  // The CSV and the CRDs hold known fields only; other objects are as written. All are in file order.
  const json::Value& csv() const;
  const std::vector<json::Value>& crds() const;
  const std::vector<json::Value>& other_objects() const;

 private:
  struct Parts;

  explicit Bundle(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const Parts> parts_;
};

}  // namespace chandler::bundle
