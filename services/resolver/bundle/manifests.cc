#include "services/resolver/bundle/manifests.h"

#include "libs/common/json/documents.h"
#include "services/resolver/bundle/shape.h"

namespace chandler::bundle {
namespace {

constexpr KnownKind kKnownKinds[] = {
    {kCsvKind, "operators.coreos.com", true},
    {kCrdKind, "apiextensions.k8s.io"},
    {"ClusterRole", "rbac.authorization.k8s.io"},
    {"ClusterRoleBinding", "rbac.authorization.k8s.io"},
    {"ConfigMap", "", true},
    {"ConsoleCLIDownload", "console.openshift.io"},
    {"ConsoleLink", "console.openshift.io"},
    {"ConsolePlugin", "console.openshift.io"},
    {"ConsoleQuickStart", "console.openshift.io"},
    {"ConsoleYAMLSample", "console.openshift.io"},
    {"NetworkPolicy", "networking.k8s.io", true},
    {"PodDisruptionBudget", "policy", true},
    {"PodMonitor", "monitoring.coreos.com", true},
    {"PriorityClass", "scheduling.k8s.io"},
    {"PrometheusRule", "monitoring.coreos.com", true},
    {"Role", "rbac.authorization.k8s.io", true},
    {"RoleBinding", "rbac.authorization.k8s.io", true},
    {"Secret", "", true},
    {"Service", "", true},
    {"ServiceAccount", "", true},
    {"ServiceMonitor", "monitoring.coreos.com", true},
    {"VerticalPodAutoscaler", "autoscaling.k8s.io", true},
};

absl::Status Collect(json::Value object, std::vector<json::Value>& objects) {
  if (!object.is_object()) return absl::InvalidArgumentError("a document is not an object");
  const std::string kind(json::Text(object, "kind"));
  if (kind.ends_with("List") && object.get_object().contains("items")) {
    json::Value& items = object.get_object()["items"];
    if (items.is_null()) return absl::OkStatus();
    if (!items.is_array()) return absl::InvalidArgumentError(WrongType("items", items, "array"));
    for (json::Value& item : items.get_array()) {
      // The items of a typed list, such as a RoleList, may leave their type to it.
      if (item.is_object() && json::Text(item, "kind").empty() && json::Text(item, "apiVersion").empty()) {
        item.get_object()["kind"] = kind.substr(0, kind.size() - std::string_view("List").size());
        item.get_object()["apiVersion"] = json::Text(object, "apiVersion");
      }
      RETURN_IF_ERROR(Collect(std::move(item), objects));
    }
    return absl::OkStatus();
  }
  const std::string name = Quote(json::Text(object, "metadata.name"));
  for (const std::string_view field : {"kind", "apiVersion"}) {
    if (json::Text(object, field).empty())
      return absl::InvalidArgumentError(fmt::format("object {} has no {}", name, field));
  }
  if (kind == kCrdKind) {
    RETURN_IF_ERROR(ConformCrd(object));
  } else if (kind == kCsvKind) {
    // A bare "v1alpha1" names no foreign group, and the CSV is never applied.
    const std::string_view api_version = json::Text(object, "apiVersion");
    if (FindKnownKind(object) == nullptr && api_version != "v1alpha1") {
      return absl::InvalidArgumentError(
          fmt::format("{} {} has the foreign apiVersion {}", kind, name, Quote(api_version)));
    }
    RETURN_IF_ERROR(Prefixed(fmt::format("{} {}", kind, name), ConformManifest(object, kCsvKind)));
  }
  objects.push_back(std::move(object));
  return absl::OkStatus();
}

}  // namespace

const KnownKind* FindKnownKind(const json::Value& object) {
  const std::string_view api_version = json::Text(object, "apiVersion");
  const size_t slash = api_version.find('/');
  const std::string_view group = slash == std::string_view::npos ? "" : api_version.substr(0, slash);
  const auto* known = std::ranges::find(kKnownKinds, json::Text(object, "kind"), &KnownKind::kind);
  return known != std::end(kKnownKinds) && known->group == group ? known : nullptr;
}

bool HasKnownKindName(const json::Value& object) {
  return std::ranges::count(kKnownKinds, json::Text(object, "kind"), &KnownKind::kind) > 0;
}

absl::StatusOr<std::vector<json::Value>> ParseManifests(std::string_view bytes) {
  ASSIGN_OR_RETURN(std::vector<json::Value> documents, json::ParseDocuments(bytes));
  std::vector<json::Value> objects;
  for (json::Value& document : documents) RETURN_IF_ERROR(Collect(std::move(document), objects));
  return objects;
}

absl::StatusOr<std::vector<json::Value>> PlainObjects(const TextMap& files) {
  std::vector<json::Value> objects;
  for (const auto& [path, bytes] : files) {
    if (!path.starts_with("manifests/")) continue;
    absl::StatusOr<std::vector<json::Value>> parsed = ParseManifests(bytes);
    if (!parsed.ok())
      return absl::FailedPreconditionError(
          fmt::format("error parsing objects in {}: {}", Quote(path), parsed.status()));
    std::ranges::move(*parsed, std::back_inserter(objects));
  }
  if (objects.empty()) return absl::FailedPreconditionError(R"(no objects found in "manifests")");
  return objects;
}

absl::Status ConformCrd(json::Value& crd) {
  if (json::Text(crd, "kind") != kCrdKind)
    return absl::InvalidArgumentError("the object is not a CustomResourceDefinition");
  const std::string subject = fmt::format("{} {}", kCrdKind, Quote(json::Text(crd, "metadata.name")));
  if (const std::string_view api_version = json::Text(crd, "apiVersion");
      api_version != "apiextensions.k8s.io/v1") {
    return absl::InvalidArgumentError(fmt::format(
        "{} has apiVersion {}; only apiextensions.k8s.io/v1 is supported", subject, Quote(api_version)));
  }
  return Prefixed(subject, ConformManifest(crd, kCrdKind));
}

}  // namespace chandler::bundle
