#pragma once

#include "libs/common/json/documents.h"
#include "services/resolver/bundle/render.h"
#include "tests/support/base/matchers.h"

namespace chandler::bundle {

using test::FailsWith;

inline json::Value Yaml(std::string_view text) { return json::ParseDocument(text).value(); }

// A small sound bundle for tests to change.
struct Sample {
  // Replaces the CSV's field at a dotted path.
  Sample& Set(std::string_view path, std::string_view yaml) {
    const size_t dot = path.rfind('.');
    json::Edit(csv, dot == std::string_view::npos ? "" : path.substr(0, dot))[path.substr(dot + 1)] =
        Yaml(yaml);
    return *this;
  }

  Sample& Deploy(std::string_view name, std::string_view pod = "{containers: [{name: main}]}") {
    return Set("spec.install.spec.deployments",
               fmt::format("[{{name: {}, spec: {{template: {{spec: {}}}}}}}]", name, pod));
  }

  Sample& Modes(std::initializer_list<std::string_view> modes) {
    return Set("spec.installModes", fmt::format("[{{type: {}, supported: true}}]",
                                                fmt::join(modes, ", supported: true}, {type: ")));
  }

  Sample& Add(const std::string& path, std::string_view content) {
    files[path] = content;
    return *this;
  }

  TextMap Files() const {
    TextMap all = files;
    all.emplace("manifests/csv.json", json::Serialize(csv));
    return all;
  }

  absl::StatusOr<Bundle> Read() const { return Bundle::FromFiles(Files()); }

  // Into the namespace "home".
  absl::StatusOr<std::vector<json::Value>> Rendered(std::string_view config = "") const {
    ASSIGN_OR_RETURN(const Bundle bundle, Read());
    return Render(bundle, "home", Yaml(config), CertificateProvider::kCertManager);
  }

  // The first rendered object of that kind.
  json::Value Object(std::string_view kind, std::string_view config = "") const {
    for (const std::vector<json::Value> objects = Rendered(config).value();
         const json::Value& object : objects) {
      if (json::Text(object, "kind") == kind) return object;
    }
    return nullptr;
  }

  json::Value csv = Yaml(R"(
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: sample.v1.2.3}
spec:
  version: 1.2.3
  installModes: [{type: AllNamespaces, supported: true}]
  install: {spec: {deployments: [{name: app, spec: {template: {spec: {containers: [{name: main}]}}}}]}}
)");
  TextMap files = {{"metadata/annotations.yaml",
                    "annotations: {operators.operatorframework.io.bundle.package.v1: sample}"}};
};

}  // namespace chandler::bundle

#define EXPECT_JSON(value, yaml) \
  EXPECT_EQ(::chandler::json::Serialize(value), ::chandler::json::Serialize(Yaml(yaml)))
