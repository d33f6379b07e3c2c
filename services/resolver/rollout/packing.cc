#include "services/resolver/rollout/packing.h"

#include <algorithm>
#include <array>

#include <absl/strings/escaping.h>

#include "libs/common/base/digest.h"
#include "libs/common/base/gzip.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/probes.h"

namespace chandler::rollout {
namespace {

constexpr size_t kMaxSecretBytes = 921'600;  // Leaves room under a Secret's 1 MiB.
constexpr size_t kMaxPhaseObjects = 50;
constexpr size_t kMaxPhases = 20;

struct PhaseKinds {
  std::string_view name;
  std::string_view kinds;         // As " GROUP/KIND ".
  bool is_for_condition = false;  // It takes only the objects that are named after the OperatorCondition.
};

constexpr std::array<PhaseKinds, 16> kPhases = {{
    {"namespaces", " /Namespace "},
    {"policies",
     " networking.k8s.io/NetworkPolicy policy/PodDisruptionBudget scheduling.k8s.io/PriorityClass "},
    {"identity", " /ServiceAccount "},
    {"configuration", " /Secret /ConfigMap operators.coreos.com/OperatorCondition "},
    {"storage", " /PersistentVolume /PersistentVolumeClaim storage.k8s.io/StorageClass "},
    {"crds", " apiextensions.k8s.io/CustomResourceDefinition "},
    {"roles", " rbac.authorization.k8s.io/ClusterRole rbac.authorization.k8s.io/Role "},
    {"bindings", " rbac.authorization.k8s.io/ClusterRoleBinding rbac.authorization.k8s.io/RoleBinding "},
    // A phase of one object needs no dry run, and neither do these three put the bundle's own through one.
    {"condition", " operators.coreos.com/OperatorCondition ", true},
    {"condition-role", " rbac.authorization.k8s.io/Role ", true},
    {"condition-binding", " rbac.authorization.k8s.io/RoleBinding ", true},
    {"infrastructure", " /Service cert-manager.io/Issuer cert-manager.io/Certificate "},
    {"deploy", ""},  // And every kind that is not listed.
    {"scaling", " autoscaling.k8s.io/VerticalPodAutoscaler "},
    {"publish",
     " monitoring.coreos.com/PrometheusRule monitoring.coreos.com/ServiceMonitor "
     "monitoring.coreos.com/PodMonitor"
     " networking.k8s.io/Ingress route.openshift.io/Route console.openshift.io/ConsoleYAMLSample"
     " console.openshift.io/ConsoleQuickStart console.openshift.io/ConsoleCLIDownload"
     " console.openshift.io/ConsoleLink console.openshift.io/ConsolePlugin "},
    {"admission",
     " admissionregistration.k8s.io/ValidatingWebhookConfiguration"
     " admissionregistration.k8s.io/MutatingWebhookConfiguration "},
}};

// The OperatorCondition, unless the revision is so large that it may have no phases to spare.
std::optional<kube::Ref> ConditionToSetApart(const std::vector<json::Value>& objects) {
  if (objects.size() > (kMaxPhases - kPhases.size()) * kMaxPhaseObjects) return std::nullopt;
  for (const json::Value& object : objects) {
    if (json::Text(object, "kind") == "OperatorCondition") return RefOf(object);
  }
  return std::nullopt;
}

const PhaseKinds* PhaseOf(const kube::Ref& ref, const std::optional<kube::Ref>& condition) {
  const std::string word = fmt::format(" {}/{} ", ref.gvk.group, ref.gvk.kind);
  const auto find = [&](bool is_for_condition) {
    return std::ranges::find_if(kPhases, [&](const PhaseKinds& phase) {
      return phase.is_for_condition == is_for_condition && phase.kinds.find(word) != std::string_view::npos;
    });
  };
  const auto* listed = find(condition && ref.ns == condition->ns && ref.name == condition->name);
  if (listed == kPhases.end()) listed = find(false);
  return listed != kPhases.end() ? listed : std::ranges::find(kPhases, "deploy", &PhaseKinds::name);
}

struct PackedObject {
  const PhaseKinds* phase;
  kube::Ref ref;
  std::string bytes;
  std::string key;
  std::string secret;
};

absl::StatusOr<PackedObject> PackObject(json::Value object, const TextMap& added_annotations,
                                        const std::optional<kube::Ref>& condition) {
  const kube::Ref ref = RefOf(object);
  json::Object metadata = {{"name", ref.name}};
  if (!ref.ns.empty()) metadata["namespace"] = ref.ns;
  if (const json::Object& labels = json::Members(object, "metadata.labels"); !labels.empty())
    metadata["labels"] = labels;
  json::Object annotations = json::Members(object, "metadata.annotations");
  annotations.erase(kube::kLastAppliedAnnotation);
  for (const auto& [key, text] : added_annotations) annotations[key] = text;
  metadata["annotations"] = std::move(annotations);
  json::Edit(object)["metadata"] = std::move(metadata);
  json::Edit(object).erase("status");

  std::string bytes = StoredForm(object);
  if (bytes.size() > kMaxSecretBytes) bytes = Gzip(bytes);
  if (bytes.size() > kMaxSecretBytes) {
    return absl::FailedPreconditionError(
        fmt::format("object {} exceeds maximum Secret data size ({} bytes > {} bytes) even after compression",
                    ref.ToText(), bytes.size(), kMaxSecretBytes));
  }
  std::string key = absl::WebSafeBase64Escape(Hasher().Add(bytes).Finish());
  return PackedObject{PhaseOf(ref, condition), ref, std::move(bytes), std::move(key)};
}

// Makes one Secret of `objects`, and notes its name in each.
json::Value SecretOf(std::span<PackedObject> objects, const PackingOptions& options) {
  std::map<std::string_view, std::string_view> sorted;
  for (const PackedObject& object : objects) sorted.emplace(object.key, object.bytes);
  Hasher hasher;
  json::Object data;
  for (const auto& [key, bytes] : sorted) {
    hasher.Add(key).Add(bytes);
    data[key] = absl::Base64Escape(ToAbsl(bytes));
  }
  // With the uid in the name, a new owner never meets a Secret that is about to be collected with the old.
  const std::string name =
      fmt::format("{}-{}", options.owner.name, hasher.Add(options.owner.uid).FinishHex().substr(0, 16));
  for (PackedObject& object : objects) object.secret = name;
  json::Object secret = {{"apiVersion", "v1"},
                         {"kind", "Secret"},
                         {"type", "olm.operatorframework.io/object-data"},
                         {"immutable", true}};
  secret["metadata"] = json::Object{{"name", name},
                                    {"namespace", options.secret_namespace},
                                    {"labels", json::ToObject(options.owner.Labels())}};
  secret["data"] = std::move(data);
  return secret;
}

std::vector<json::Value> SecretsOf(std::span<PackedObject> objects, const PackingOptions& options) {
  std::vector<json::Value> secrets;
  while (!objects.empty()) {
    size_t count = 0;
    for (size_t bytes = 0;
         count < objects.size() && (bytes += objects[count].bytes.size()) <= kMaxSecretBytes;)
      ++count;
    secrets.push_back(SecretOf(objects.first(count), options));
    objects = objects.subspan(count);
  }
  return secrets;
}

}  // namespace

std::string StoredForm(const json::Value& value) {
  return json::Serialize(value, {.escapes = json::Escapes::kHtml});
}

absl::StatusOr<Packed> Pack(std::vector<json::Value> objects, const PackingOptions& options) {
  std::vector<PackedObject> packed;
  std::vector<kube::Gvk> kinds;
  const std::optional<kube::Ref> condition = ConditionToSetApart(objects);
  for (json::Value& object : objects) {
    ASSIGN_OR_RETURN(packed.emplace_back(),
                     PackObject(std::move(object), options.object_annotations, condition));
    kinds.push_back(packed.back().ref.gvk);
  }
  std::ranges::sort(packed, {},
                    [](const PackedObject& object) { return std::tie(object.phase, object.ref); });
  Packed result = {.secrets = SecretsOf(packed, options)};

  json::Array phases;
  Inventory inventory;
  const PhaseKinds* previous = nullptr;
  int part = 0;
  for (const PackedObject& object : packed) {
    if (object.phase != previous || inventory.back().size() == kMaxPhaseObjects) {
      part = object.phase == std::exchange(previous, object.phase) ? part + 1 : 1;
      const std::string name =
          part == 1 ? std::string(object.phase->name) : fmt::format("{}-{}", object.phase->name, part);
      phases.push_back(json::Object{{"name", name}, {"objects", json::Array()}});
      inventory.emplace_back();
    }
    const json::Object ref = {
        {"name", object.secret}, {"namespace", options.secret_namespace}, {"key", object.key}};
    phases.back().get_object()["objects"].get_array().push_back(json::Object{{"ref", ref}});
    inventory.back().push_back(object.ref);
  }
  if (phases.empty() || phases.size() > kMaxPhases) {
    return absl::FailedPreconditionError(
        fmt::format("{} objects need {} phases of up to {}, and a revision has 1 to {}", packed.size(),
                    phases.size(), kMaxPhaseObjects, kMaxPhases));
  }

  json::Value& result_template = result.deployment_template;
  json::Edit(result_template, "metadata.labels") = json::ToObject(options.owner.Labels());
  json::Edit(result_template, "metadata.annotations") = json::ToObject(options.revision_annotations);
  json::Edit(result_template, "metadata.annotations")[kInventoryAnnotation] = WriteInventory(inventory);
  json::Object& spec = json::Edit(result_template, "spec");
  spec["collisionProtection"] = "Prevent";
  spec["phases"] = std::move(phases);
  if (json::Array probes = DefaultProbes(kinds); !probes.empty())
    spec["progressionProbes"] = std::move(probes);
  return result;
}

}  // namespace chandler::rollout
