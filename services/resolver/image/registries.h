#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "services/resolver/image/reference.h"

namespace chandler::image {

// A place that may hold an image: its own repository, or a mirror.
struct Source {
  Reference reference;    // With a tag or a digest, never both.
  bool insecure = false;  // Allows unverified TLS and plain HTTP.
  bool blocked = false;   // Must not be contacted.
};

// The [[registry]] tables of registries.conf. Errors are Unavailable.
class Registries {
 public:
  // Reads the file, then PATH.d/*.conf in name order. None of them has to exist.
  static absl::StatusOr<Registries> Load(const std::filesystem::path& path);

  // Adds the tables of one file, replacing those with the same prefix.
  absl::Status Add(std::string_view toml);

  // In the order to try them: the mirrors, then the image's own place.
  absl::StatusOr<std::vector<Source>> SourcesOf(Reference reference) const;

  struct Place {
    std::string location;  // Replaces the prefix, unless empty.
    bool insecure = false;
    bool for_tags = true;
    bool for_digests = true;
  };
  struct Table {
    bool blocked = false;
    std::vector<Place> places;  // The mirrors, then the registry itself.
  };

 private:
  struct Match {
    const Table* table = nullptr;
    std::string rest;  // What follows the prefix.
  };

  Match Find(const Reference& reference) const;

  std::map<std::string, Table> tables_;  // By prefix.
};

// The prefixes that name `reference` in registries.conf and policy.json, most specific first: the
// reference, its repository, each namespace, the registry, then "*.DOMAIN" for each parent domain.
std::vector<std::string> ScopesOf(const Reference& reference);

}  // namespace chandler::image
