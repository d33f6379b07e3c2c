#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/registry/pusher.h"

// Small bundles and catalogs in the test cluster's registry. Every function throws if it fails.
namespace chandler::test {

// An operator for all namespaces, with the Deployment and ServiceAccount PACKAGE and, unless told otherwise,
// the CRD widgets.PACKAGE.example.com (kind Widget, version v1, namespaced, any content).
struct SampleBundle {
  std::string package;
  std::string version;
  std::string container_image = "example.invalid/operator:1";  // With "never-ready" in it, it never is.
  bool with_crd = true;
  std::vector<std::string> extra_manifests;  // The content of one more file each.
  std::string image;  // If set, a catalog names this image, and nothing is pushed for the bundle.

  std::string properties;  // More of the catalog's, as the items of a YAML list in flow style.

  std::string Name() const { return package + ".v" + version; }
};

void WriteBundle(const SampleBundle& bundle, const std::filesystem::path& folder);

Pusher& ClusterPusher();

// These two return the image's reference by digest. `kind` is "bundle" or "catalog".
std::string PushFolder(const std::string& kind, const std::filesystem::path& folder,
                       const std::string& repository_and_tag);
std::string PushBundle(const SampleBundle& bundle);

// Pushes the bundles, and a catalog in which each replaces the one before it of its package, in the channel
// "stable". `extra_blobs` is YAML or JSON. Returns a reference by a tag that the next push of `name` moves.
std::string PushCatalog(const std::string& name, const std::vector<SampleBundle>& bundles,
                        std::string_view extra_blobs = "");

// The same, but the reference is by digest.
std::string PushPinnedCatalog(const std::string& name, const std::vector<SampleBundle>& bundles,
                              std::string_view extra_blobs = "");

}  // namespace chandler::test
