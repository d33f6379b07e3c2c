#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "libs/common/base/files.h"
#include "services/resolver/catalog/snapshot.h"

// Small catalogs, written as YAML documents that can be joined with +.
namespace chandler::sample {

// The bundle "PACKAGE.vVERSION", unless `name` is given. `more` is further properties.
inline std::string Bundle(std::string_view package, std::string_view version, std::string_view more = "",
                          std::string_view name = "") {
  return fmt::format(
      "---\n{{schema: olm.bundle, package: {0}, name: '{3}', image: 'example.com/{0}:{1}', "
      "properties: [{{type: olm.package, value: {{version: '{1}'}}}}, {2}]}}\n",
      package, version, more, name.empty() ? fmt::format("{}.v{}", package, version) : std::string(name));
}

inline std::string Channel(std::string_view package, std::string_view name, std::string_view entries) {
  return fmt::format("---\n{{schema: olm.channel, package: {}, name: {}, entries: [{}]}}\n", package, name,
                     entries);
}

// Each entry is a schema without "olm.", a name and a message.
inline std::string Deprecations(std::string_view package,
                                std::initializer_list<std::array<std::string_view, 3>> entries) {
  std::string text = fmt::format("---\nschema: olm.deprecations\npackage: {}\nentries:\n", package);
  for (const auto& [scope, name, message] : entries) {
    text +=
        fmt::format("- {{reference: {{schema: olm.{}, name: '{}'}}, message: '{}'}}\n", scope, name, message);
  }
  return text;
}

// From the file "catalog.yaml", which is gone when this returns.
inline std::shared_ptr<const catalog::Snapshot> Load(std::string_view content) {
  const TempDir folder = TempDir::Create().value();
  if (!WriteFile(folder.path() / "catalog.yaml", content).ok())
    throw std::runtime_error("cannot write a catalog");
  return catalog::Snapshot::Load(folder.path()).value();
}

// Channel "stable" leads from 1.0.0 through 1.1.0 to 1.2.0; "fast" has 2.0.0, which skips from 1.1.0 on.
inline std::string Etcd() {
  return Bundle("etcd", "1.0.0") + Bundle("etcd", "1.1.0") + Bundle("etcd", "1.2.0") +
         Bundle("etcd", "2.0.0") +
         Channel("etcd", "stable",
                 "{name: etcd.v1.0.0}, {name: etcd.v1.1.0, replaces: etcd.v1.0.0}, "
                 "{name: etcd.v1.2.0, replaces: etcd.v1.1.0}") +
         Channel("etcd", "fast", "{name: etcd.v2.0.0, skips: [etcd.v0.9.0], skipRange: '>=1.1.0 <2.0.0'}");
}

}  // namespace chandler::sample
