#include "services/resolver/bundle/bundle.h"

#include <array>

#include <re2/re2.h>

#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "services/resolver/bundle/csv.h"
#include "services/resolver/bundle/manifests.h"

namespace chandler::bundle {
namespace {

constexpr std::string_view kManifestsPrefix = "manifests/";
constexpr std::string_view kAnnotationsFile = "metadata/annotations.yaml";
constexpr std::string_view kPropertiesFile = "metadata/properties.yaml";
constexpr std::string_view kPropertiesAnnotation = "olm.properties";

absl::Status Malformed(std::string_view context, const absl::Status& cause) {
  return absl::FailedPreconditionError(fmt::format("{}: {}", context, cause));
}

absl::Status TooLarge() {
  return absl::FailedPreconditionError(fmt::format("the bundle is larger than {} bytes", kMaxBundleBytes));
}

absl::StatusOr<std::string> ReadPackage(const TextMap& files) {
  if (!files.contains(kAnnotationsFile)) {
    return absl::FailedPreconditionError(fmt::format("open {}: no such file or directory", kAnnotationsFile));
  }
  const absl::StatusOr<json::Value> file = json::ParseDocument(Lookup(files, kAnnotationsFile));
  if (!file.ok()) return Malformed(fmt::format("failed to unmarshal {}", kAnnotationsFile), file.status());
  const json::Value* package =
      json::Members(*file, "annotations").if_contains("operators.operatorframework.io.bundle.package.v1");
  if (package == nullptr) return "";
  return package->is_number() || package->is_bool() ? json::Serialize(*package)
                                                    : std::string(json::Text(*package));
}

// Each {type, value} of `list` as compact JSON.
absl::StatusOr<std::vector<std::string>> EncodeProperties(const absl::StatusOr<json::Value>& list,
                                                          bool sort_keys) {
  RETURN_IF_ERROR(list);
  const auto is_property = [](const json::Value& item) { return json::At(item, "type").is_string(); };
  if ((!list->is_null() && !list->is_array()) || !std::ranges::all_of(json::Items(*list), is_property)) {
    return absl::InvalidArgumentError("expected a list of {type, value}");
  }
  std::vector<std::string> encoded;
  for (const json::Value& item : json::Items(*list)) {
    encoded.push_back(
        json::Serialize(json::Object{{"type", json::Text(item, "type")}, {"value", json::At(item, "value")}},
                        {.escapes = json::Escapes::kHtml, .sort_keys = sort_keys}));
  }
  return encoded;
}

std::string_view PropertiesOf(const json::Value& csv) {
  const json::Value* text = json::Members(csv, "metadata.annotations").if_contains(kPropertiesAnnotation);
  return text == nullptr ? "" : json::Text(*text);
}

absl::Status MergeProperties(std::string_view file, json::Value& csv) {
  const std::string_view annotation = PropertiesOf(csv);
  auto merged = EncodeProperties(annotation.empty() ? json::Value() : json::Parse(annotation), false);
  if (!merged.ok())
    return Malformed("failed to unmarshal csv.metadata.annotations['olm.properties']", merged.status());
  if (file.empty()) return absl::OkStatus();
  absl::StatusOr<json::Value> list = json::ParseDocument(file);
  if (list.ok() && !list->is_null() && !list->is_object())
    list = absl::InvalidArgumentError("expected an object");
  if (list.ok()) list = json::Value(json::At(*list, "properties"));
  const auto added = EncodeProperties(list, true);
  if (!added.ok()) return Malformed(fmt::format("failed to unmarshal {}", kPropertiesFile), added.status());
  merged->insert(merged->end(), added->begin(), added->end());
  json::Edit(csv, "metadata.annotations")[kPropertiesAnnotation] =
      fmt::format("[{}]", fmt::join(*merged, ","));
  return absl::OkStatus();
}

// Suffixes do not count: a vendor's "1.30.2-eks-1" is not a pre-release of 1.30.2.
std::optional<std::array<int, 3>> ParseKubeVersion(std::string_view text) {
  static const RE2 pattern(R"(\s*v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(?:[-+].*)?\s*)");
  std::array<int, 3> version = {};
  std::string patch;
  if (!RE2::FullMatch(text, pattern, version.data(), &version[1], &patch)) return std::nullopt;
  version[2] = ParseInteger<int>(patch).value_or(0);
  return version;
}

}  // namespace

struct Bundle::Parts {
  absl::Status AddManifests(const std::string& path, std::string_view bytes) {
    if (const size_t slash = path.find('/', kManifestsPrefix.size()); slash != std::string::npos) {
      return absl::FailedPreconditionError(
          fmt::format("subdirectories are not allowed within the \"manifests\" directory of the bundle image "
                      "filesystem: found {}",
                      Quote(path.substr(0, slash))));
    }
    absl::StatusOr<std::vector<json::Value>> objects = ParseManifests(bytes);
    if (!objects.ok()) return Malformed("error parsing objects in " + Quote(path), objects.status());
    for (json::Value& object : *objects) {
      const std::string_view kind = json::Text(object, "kind");
      if (kind != kCsvKind) {
        (kind == kCrdKind ? crds : other_objects).push_back(std::move(object));
      } else if (csv.is_null()) {
        csv = std::move(object);
        csv_path = path;
      } else {
        return absl::FailedPreconditionError(fmt::format(
            "more than one ClusterServiceVersion found, in {} and {}", Quote(csv_path), Quote(path)));
      }
    }
    return absl::OkStatus();
  }

  std::string package;
  std::string csv_path;
  json::Value csv;
  std::vector<json::Value> crds;
  std::vector<json::Value> other_objects;
};

absl::StatusOr<TextMap> ReadBundleFiles(const std::filesystem::path& folder) {
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) {
    return absl::NotFoundError(fmt::format("{} is not a folder", Quote(folder.native())));
  }
  std::vector<std::string> paths;
  for (const std::string_view path : {kAnnotationsFile, kPropertiesFile}) {
    if (exists(std::filesystem::symlink_status(folder / path, error))) paths.emplace_back(path);
  }
  TextMap files;
  if (std::filesystem::is_directory(folder / kManifestsPrefix, error)) {
    files.emplace(kManifestsPrefix, "");
    for (std::filesystem::directory_iterator entry(folder / kManifestsPrefix, error), end;
         !error && entry != end; entry.increment(error)) {
      paths.push_back(std::string(kManifestsPrefix) + entry->path().filename().native());
    }
    if (error) return absl::UnavailableError("manifests: " + error.message());
  }
  std::ranges::sort(paths);
  size_t bytes_left = kMaxBundleBytes;
  for (const std::string& path : paths) {
    if (std::filesystem::is_directory(folder / path, error)) {
      files.emplace(path + "/", "");
      continue;
    }
    if (!std::filesystem::is_regular_file(folder / path, error) &&
        exists(std::filesystem::symlink_status(folder / path, error))) {
      return absl::FailedPreconditionError(fmt::format("{} is not a file, or is a broken link", Quote(path)));
    }
    absl::StatusOr<std::string> bytes = ReadFile(folder / path, bytes_left);
    if (absl::IsResourceExhausted(bytes.status()) &&
        std::filesystem::file_size(folder / path, error) > bytes_left)
      return TooLarge();
    if (!bytes.ok()) return absl::UnavailableError(bytes.status().message());
    bytes_left -= bytes->size();
    files.emplace(path, *std::move(bytes));
  }
  return files;
}

absl::StatusOr<Bundle> Bundle::Read(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const TextMap files, ReadBundleFiles(folder));
  return FromFiles(files);
}

absl::StatusOr<Bundle> Bundle::FromFiles(const TextMap& files) {
  auto parts = std::make_shared<Parts>();
  ASSIGN_OR_RETURN(parts->package, ReadPackage(files));
  size_t total_bytes = 0;
  for (const auto& [path, bytes] : files) total_bytes += bytes.size();
  if (total_bytes > kMaxBundleBytes) return TooLarge();
  bool has_manifests = false;
  for (const auto& [path, bytes] : files) {
    if (!path.starts_with(kManifestsPrefix)) continue;
    has_manifests = true;
    RETURN_IF_ERROR(parts->AddManifests(path, bytes));
  }
  if (!has_manifests) return absl::FailedPreconditionError("stat manifests: no such file or directory");
  if (parts->csv.is_null())
    return absl::FailedPreconditionError("no ClusterServiceVersion found in \"manifests\"");
  RETURN_IF_ERROR(MergeProperties(Lookup(files, kPropertiesFile), parts->csv));
  return Bundle(std::move(parts));
}

std::string_view Bundle::package() const { return parts_->package; }
std::string_view Bundle::csv_name() const { return json::Text(csv(), "metadata.name"); }
std::string_view Bundle::version() const { return json::Text(csv(), "spec.version"); }
std::string_view Bundle::min_kube_version() const { return json::Text(csv(), "spec.minKubeVersion"); }
std::string_view Bundle::properties() const { return PropertiesOf(csv()); }
const json::Value& Bundle::csv() const { return parts_->csv; }
const std::vector<json::Value>& Bundle::crds() const { return parts_->crds; }
const std::vector<json::Value>& Bundle::other_objects() const { return parts_->other_objects; }

bool Bundle::HasWebhooks() const { return !Webhooks(csv()).empty(); }

bool Bundle::MentionsOperatorCondition() const {
  static const RE2 mention(R"re("operatorconditions["/]|OPERATOR_CONDITION_NAME)re");
  const auto mentions = [](const json::Value& value) {
    return RE2::PartialMatch(json::Serialize(value), mention);
  };
  return mentions(json::At(csv(), "spec.install")) ||
         std::ranges::any_of(other_objects(),
                             [&](const json::Value& role) { return mentions(json::At(role, "rules")); });
}

std::vector<std::string> Bundle::RequiredApis() const {
  std::set<std::string> apis;
  const auto add = [&](const json::Value& api, std::string_view group) {
    apis.insert(fmt::format("{}.{}.{}", json::Text(api, "kind"), json::Text(api, "version"), group));
  };
  for (const json::Value& crd : json::Items(csv(), "spec.customresourcedefinitions.required")) {
    const std::string_view name = json::Text(crd, "name");
    add(crd, name.substr(name.find('.') + 1));
  }
  for (const std::string_view list : {"spec.apiservicedefinitions.required", "spec.nativeAPIs"}) {
    for (const json::Value& api : json::Items(csv(), list)) add(api, json::Text(api, "group"));
  }
  return {apis.begin(), apis.end()};
}

absl::Status Bundle::CheckKubeVersion(std::string_view server_version) const {
  if (min_kube_version().empty()) return absl::OkStatus();
  const auto least = ParseKubeVersion(min_kube_version());
  if (!least) {
    return absl::FailedPreconditionError(
        fmt::format("the bundle's minKubeVersion {} is not a version", Quote(min_kube_version())));
  }
  if (ParseKubeVersion(server_version) >= least) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("the bundle's minKubeVersion is {}, but the cluster runs Kubernetes {}",
                  Quote(min_kube_version()), Quote(server_version)));
}

}  // namespace chandler::bundle
