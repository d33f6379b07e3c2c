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
};

// Visits the blobs of a folder or of one file until `visit` returns false: depth first, by name, and without
// what .indexignore files exclude. Goes on past what it cannot read, and returns the faults, at most 100 for
// each file.
std::vector<Fault> WalkBlobs(const std::filesystem::path& root,
                             const std::function<bool(const Blob&)>& visit);

}  // namespace chandler::catalog
