#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "libs/common/json/reader.h"
#include "services/resolver/catalog/snapshot.h"

namespace chandler::catalog {

// One document of a catalog, valid while it is being visited.
struct Blob {
  BlobKey key;
  const json::Element& content;  // An object.
  Location location;

  // The package that it belongs to, or "".
  std::string_view Owner() const { return key.schema == "olm.package" ? key.name : key.package; }

  // Whether the index reads its schema.
  bool HasKnownSchema() const {
    return key.schema == "olm.bundle" || key.schema == "olm.channel" || key.schema == "olm.package" ||
           key.schema == "olm.deprecations";
  }
};

// Visits the blobs of a folder or of one file until `visit` returns false: depth first, by name, and without
// what .indexignore files exclude. Goes on past what it cannot read, and returns the faults, at most 100 for
// each file.
std::vector<Fault> WalkBlobs(const std::filesystem::path& root,
                             const std::function<bool(const Blob&)>& visit);

}  // namespace chandler::catalog
