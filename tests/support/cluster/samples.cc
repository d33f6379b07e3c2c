#include "tests/support/cluster/samples.h"

#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "tests/support/cluster/cluster.h"

namespace chandler::test {
namespace {

constexpr std::string_view kSampleAnnotations = R"(annotations:
  operators.operatorframework.io.bundle.mediatype.v1: registry+v1
  operators.operatorframework.io.bundle.manifests.v1: manifests/
  operators.operatorframework.io.bundle.metadata.v1: metadata/
  operators.operatorframework.io.bundle.package.v1: {package}
  operators.operatorframework.io.bundle.channels.v1: stable
)";

constexpr std::string_view kSampleCsv = R"(apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: {name}
spec:
  version: {version}
  installModes:
    - {{type: AllNamespaces, supported: true}}
  customresourcedefinitions:
    owned: [{owned}]
  install:
    strategy: deployment
    spec:
      clusterPermissions:
        - serviceAccountName: {package}
          rules:
            - {{apiGroups: [{package}.example.com], resources: [widgets], verbs: [get, list, watch]}}
      deployments:
        - name: {package}
          spec:
            replicas: 1
            selector:
              matchLabels: {{app: {package}}}
            template:
              metadata:
                labels: {{app: {package}}}
              spec:
                serviceAccountName: {package}
                containers:
                  - {{name: operator, image: "{image}"}}
)";

constexpr std::string_view kSampleCrd = R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.{package}.example.com
spec:
  group: {package}.example.com
  scope: Namespaced
  names: {{kind: Widget, listKind: WidgetList, plural: widgets, singular: widget}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}
)";

void WriteSample(const std::filesystem::path& path, std::string_view content) {
  if (const absl::Status written = WriteFile(path, content); !written.ok()) {
    throw std::runtime_error(written.ToString());
  }
}

json::Object BundleBlob(const SampleBundle& bundle) {
  const json::Object identity = {{"type", "olm.package"},
                                 {"value", {{"packageName", bundle.package}, {"version", bundle.version}}}};
  json::Array properties = json::ParseDocument("[" + bundle.properties + "]").value().as_array();
  properties.push_back(identity);
  return {{"schema", "olm.bundle"},
          {"package", bundle.package},
          {"name", bundle.Name()},
          {"image", bundle.image.empty() ? PushBundle(bundle) : bundle.image},
          {"properties", properties}};
}

}  // namespace

void WriteBundle(const SampleBundle& bundle, const std::filesystem::path& folder) {
  const auto package = fmt::arg("package", bundle.package);
  const std::string owned =
      bundle.with_crd
          ? fmt::format("{{name: widgets.{}.example.com, version: v1, kind: Widget}}", bundle.package)
          : "";
  WriteSample(folder / "metadata/annotations.yaml", fmt::format(fmt::runtime(kSampleAnnotations), package));
  WriteSample(folder / "manifests/csv.yaml",
              fmt::format(fmt::runtime(kSampleCsv), package, fmt::arg("name", bundle.Name()),
                          fmt::arg("version", bundle.version), fmt::arg("owned", owned),
                          fmt::arg("image", bundle.container_image)));
  if (bundle.with_crd)
    WriteSample(folder / "manifests/crd.yaml", fmt::format(fmt::runtime(kSampleCrd), package));
  for (size_t i = 0; i < bundle.extra_manifests.size(); ++i) {
    WriteSample(folder / fmt::format("manifests/extra-{}.yaml", i), bundle.extra_manifests[i]);
  }
}

Pusher& ClusterPusher() {
  static Pusher pusher(ClusterEnv("CHANDLER_REGISTRY"),
                       {.trusted_certificates = ReadFile(ClusterEnv("CHANDLER_CA")).value()});
  return pusher;
}

std::string PushFolder(const std::string& kind, const std::filesystem::path& folder,
                       const std::string& repository_and_tag) {
  return kind == "bundle" ? ClusterPusher().PushBundle(repository_and_tag, folder)
                          : ClusterPusher().PushCatalog(repository_and_tag, folder);
}

std::string PushBundle(const SampleBundle& bundle) {
  const TempDir folder = TempDir::Create().value();
  WriteBundle(bundle, folder.path());
  return PushFolder("bundle", folder.path(), fmt::format("bundles/{}:latest", bundle.package));
}

std::string PushPinnedCatalog(const std::string& name, const std::vector<SampleBundle>& bundles,
                              std::string_view extra_blobs) {
  json::Array blobs;
  std::map<std::string, json::Array> channels;
  for (const SampleBundle& bundle : bundles) {
    blobs.emplace_back(BundleBlob(bundle));
    json::Array& entries = channels[bundle.package];
    json::Object entry = {{"name", bundle.Name()}};
    if (!entries.empty()) entry["replaces"] = json::Text(entries.back(), "name");
    entries.emplace_back(std::move(entry));
  }
  for (const auto& [package, entries] : channels) {
    blobs.emplace_back(
        json::Object{{"schema", "olm.package"}, {"name", package}, {"defaultChannel", "stable"}});
    blobs.emplace_back(json::Object{
        {"schema", "olm.channel"}, {"package", package}, {"name", "stable"}, {"entries", entries}});
  }
  std::string text;
  for (const json::Value& blob : blobs) text += json::Serialize(blob) + "\n";

  const TempDir folder = TempDir::Create().value();
  WriteSample(folder.path() / "catalog.json", text);
  WriteSample(folder.path() / "extra.yaml", extra_blobs);
  return PushFolder("catalog", folder.path(), fmt::format("catalogs/{}:latest", name));
}

std::string PushCatalog(const std::string& name, const std::vector<SampleBundle>& bundles,
                        std::string_view extra_blobs) {
  return fmt::format("{}:latest", Split(PushPinnedCatalog(name, bundles, extra_blobs), '@').front());
}

}  // namespace chandler::test
