#include "bench/fleet/operators.h"

#include <fstream>

#include "tests/support/base/paths.h"
#include "tests/support/cluster/objects.h"
#include "tests/support/cluster/samples.h"

namespace chandler::bench {
namespace {

constexpr std::string_view kService = R"(apiVersion: v1
kind: Service
metadata: {{name: {0}}}
spec:
  selector: {{app: {0}}}
  ports: [{{name: metrics, port: 8443}}]
)";

constexpr std::string_view kConfigMap = R"(apiVersion: v1
kind: ConfigMap
metadata: {{name: {0}}}
data: {{version: "{1}"}}
)";

}  // namespace

std::string PackageName(int number) { return fmt::format("op{}", number); }

std::string Publish(const std::vector<std::string>& packages, const std::string& version, bool with_crd) {
  const std::filesystem::path record = test::ClusterDir() / "state/published";
  for (const std::string& package : packages) {
    const std::string image = test::PushBundle(
        {.package = package,
         .version = version,
         .container_image = "example.invalid/operator:" + version,
         .with_crd = with_crd,
         .extra_manifests = {fmt::format(kService, package), fmt::format(kConfigMap, package, version)}});
    std::ofstream(record, std::ios::app) << package << ' ' << version << ' ' << image << '\n';
  }
  std::vector<test::SampleBundle> all;
  std::ifstream published(record);
  for (test::SampleBundle bundle; published >> bundle.package >> bundle.version >> bundle.image;)
    all.push_back(bundle);
  return test::PushPinnedCatalog(kFleet, all);
}

std::string PushRealCatalog(const std::string& name, const std::string& edition) {
  std::vector<test::TarEntry> entries =
      test::FolderEntries(test::SharedPath("corpus/catalogs/" + name), "configs");
  entries.push_back({"edition", edition});
  return test::ClusterPusher().Push(
      fmt::format("catalogs/{}:latest", edition),
      {.layers = {test::Tar(entries)}, .labels = {{std::string(test::kCatalogLabel), "/configs"}}});
}

kube::Call ApplyCatalog(const std::string& name, const std::string& image) {
  const kube::Ref ref = test::CatalogRef(name);
  json::Value catalog = json::Object{{"apiVersion", ref.gvk.ApiVersion()}, {"kind", ref.gvk.kind}};
  json::Edit(catalog, "metadata")["name"] = name;
  // OLM v1 adds this label with a webhook, which has no Service to be reached at here.
  json::Edit(catalog, "metadata.labels")["olm.operatorframework.io/metadata.name"] = name;
  json::Edit(catalog, "spec.source")["type"] = "Image";
  json::Edit(catalog, "spec.source.image")["ref"] = image;
  return kube::Apply(ref, json::Serialize(catalog), "bench");
}

kube::Call CreateExtension(const std::string& package) {
  const kube::Ref ref = test::ExtensionRef(package);
  json::Value extension = json::Object{{"apiVersion", ref.gvk.ApiVersion()}, {"kind", ref.gvk.kind}};
  json::Edit(extension, "metadata")["name"] = package;
  json::Edit(extension, "spec")["namespace"] = kFleet;
  json::Edit(extension, "spec.serviceAccount")["name"] = "installer";
  json::Edit(extension, "spec.source")["sourceType"] = "Catalog";
  json::Edit(extension, "spec.source.catalog")["packageName"] = package;
  return kube::Create(ref, json::Serialize(extension));
}

std::string ServedImage(const json::Value& catalog) {
  const bool is_serving = test::ConditionOf(catalog, "Serving").starts_with("True");
  return std::string(is_serving ? json::Text(catalog, "status.resolvedSource.image.ref") : "");
}

std::string InstalledVersion(const json::Value& extension) {
  const bool is_installed = test::ConditionOf(extension, "Installed").starts_with("True");
  return std::string(is_installed ? json::Text(extension, "status.install.bundle.version") : "");
}

}  // namespace chandler::bench
