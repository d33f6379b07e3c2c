#include "services/resolver/bundle/deployment.h"

#include <span>

#include "services/resolver/bundle/names.h"

namespace chandler::bundle {
namespace {

// Where operators look for their serving certificate: controller-runtime's place, and OLM v0's.
struct CertificateMount {
  std::string_view volume;
  std::string_view path;
  std::string_view file_stem;
};
constexpr CertificateMount kCertificateMounts[] = {
    {"webhook-cert", "/tmp/k8s-webhook-server/serving-certs", "tls"},
    {"apiservice-cert", "/apiserver.local.config/certificates", "apiserver"},
};

// The list under `key`, made if it is missing.
json::Array& EditList(json::Value& parent, std::string_view key) {
  json::Value& list = json::Edit(parent)[key];
  return list.is_array() ? list.get_array() : list.emplace_array();
}

std::span<json::Value> ExistingItems(json::Value& parent, std::string_view key) {
  if (json::Items(parent, key).empty()) return {};
  json::Array& list = EditList(parent, key);
  return {list.data(), list.size()};
}

void RemoveNamed(json::Value& parent, std::string_view key, const StringSet& names) {
  if (json::Items(parent, key).empty()) return;
  json::Array& list = EditList(parent, key);
  list.erase(
      std::remove_if(list.begin(), list.end(),
                     [&](const json::Value& item) { return names.contains(json::Text(item, "name")); }),
      list.end());
}

void MountCertificate(std::string_view secret, json::Value& pod) {
  StringSet replaced;
  for (const CertificateMount& wanted : kCertificateMounts) {
    replaced.emplace(wanted.volume);
    for (const json::Value& container : json::Items(pod, "containers")) {
      for (const json::Value& mount : json::Items(container, "volumeMounts")) {
        if (json::Text(mount, "mountPath") == wanted.path) replaced.emplace(json::Text(mount, "name"));
      }
    }
  }
  RemoveNamed(pod, "volumes", replaced);
  for (const std::string_view list : {"containers", "initContainers"}) {
    for (json::Value& container : ExistingItems(pod, list)) RemoveNamed(container, "volumeMounts", replaced);
  }
  for (const CertificateMount& wanted : kCertificateMounts) {
    json::Array items;
    for (const std::string_view extension : {"crt", "key"}) {
      items.push_back(json::Object{{"key", fmt::format("tls.{}", extension)},
                                   {"path", fmt::format("{}.{}", wanted.file_stem, extension)}});
    }
    EditList(pod, "volumes")
        .push_back(
            json::Object{{"name", wanted.volume},
                         {"secret", json::Object{{"secretName", secret}, {"items", std::move(items)}}}});
    for (json::Value& container : ExistingItems(pod, "containers")) {
      EditList(container, "volumeMounts")
          .push_back(json::Object{{"name", wanted.volume}, {"mountPath", wanted.path}});
    }
  }
}

std::string ItemName(const json::Value& item) { return std::string(json::Text(item, "name")); }

// An empty text is the same as none.
std::string ItemContent(const json::Value& item) {
  json::Object content;
  for (const auto& member : json::Members(item)) {
    if (member.value() != "") content.insert(member);
  }
  return json::Serialize(content);
}

// Each item of `config`'s list takes the place of the first in `parent`'s with its identity, or is appended.
void MergeList(const json::Value& config, std::string_view key, std::string (*identity)(const json::Value&),
               json::Value& parent) {
  if (json::Items(config, key).empty()) return;
  json::Array& list = EditList(parent, key);
  StringMap<size_t> positions;
  for (size_t i = 0; i < list.size(); ++i) positions.emplace(identity(list[i]), i);
  for (const json::Value& item : json::Items(config, key)) {
    const size_t position = positions.emplace(identity(item), list.size()).first->second;
    (position == list.size() ? list.emplace_back(nullptr) : list[position]) = item;
  }
}

void ReplaceIfGiven(const json::Value& config, std::string_view key, json::Value& parent) {
  if (const json::Value& value = json::At(config, key); !value.is_null()) json::Edit(parent)[key] = value;
}

void MergeAffinity(const json::Object& wanted, json::Value& pod) {
  json::Object& affinity = json::Edit(pod, "affinity");
  for (const auto& part : wanted) {
    const json::Value& required = json::At(part.value(), "requiredDuringSchedulingIgnoredDuringExecution");
    if (json::Items(required).empty() && json::Items(required, "nodeSelectorTerms").empty() &&
        json::Items(part.value(), "preferredDuringSchedulingIgnoredDuringExecution").empty()) {
      affinity.erase(part.key());
    } else {
      affinity[part.key()] = part.value();
    }
  }
  if (wanted.empty() || affinity.empty()) json::Edit(pod).erase("affinity");
}

void ConfigurePod(const json::Value& config, json::Value& pod) {
  for (json::Value& container : ExistingItems(pod, "containers")) {
    MergeList(config, "env", ItemName, container);
    MergeList(config, "envFrom", ItemContent, container);
    MergeList(config, "volumeMounts", ItemName, container);
    ReplaceIfGiven(config, "resources", container);
  }
  MergeList(config, "volumes", ItemName, pod);
  MergeList(config, "tolerations", ItemContent, pod);
  ReplaceIfGiven(config, "nodeSelector", pod);
  if (const json::Object* affinity = json::At(config, "affinity").if_object()) MergeAffinity(*affinity, pod);
}

}  // namespace

json::Value RenderDeployment(const Install& install, const json::Value& entry) {
  const std::string_view name = json::Text(entry, "name");
  const json::Value& config = install.config.deployment;
  json::Value deployment = NewObject("apps/v1", "Deployment", name, install.home);
  if (const json::Object& labels = json::Members(entry, "label"); !labels.empty())
    json::Edit(deployment, "metadata.labels") = labels;
  const json::Object& added = json::Members(config, "annotations");
  if (!added.empty()) json::Edit(deployment, "metadata.annotations") = added;
  json::Edit(deployment, "spec") = json::Members(entry, "spec");
  json::Edit(deployment, "spec")["revisionHistoryLimit"] = 1;

  // From the highest precedence to the lowest, since inserting never overwrites.
  json::Object& annotations = json::Edit(deployment, "spec.template.metadata.annotations");
  annotations["olm.targetNamespaces"] = install.config.watch_namespace;
  annotations["olm.operatorNamespace"] = install.home;
  for (const json::Object* source : {&json::Members(install.bundle.csv(), "metadata.annotations"), &added}) {
    for (const auto& annotation : *source) annotations.emplace(annotation.key(), annotation.value());
  }

  json::Value& pod = json::Edit(deployment, "spec.template")["spec"];
  json::Edit(pod);
  if (std::ranges::count(install.webhooks, name, &Webhook::deployment) > 0)
    MountCertificate(ServingNames(name).certificate, pod);
  ConfigurePod(config, pod);
  return deployment;
}

}  // namespace chandler::bundle
