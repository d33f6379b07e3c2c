#pragma once

#include <cstdint>
#include <filesystem>

#include "cli/command.h"
#include "libs/common/json/json.h"
#include "services/resolver/image/image.h"
#include "services/resolver/select/catalogs.h"

// Turns arguments into files and catalogs. Whatever cannot be read is InvalidArgument.
namespace chandler::cli {

inline constexpr std::string_view kImageScheme = "oci://";

inline const Option kCatalog = {.name = "--catalog",
                                .value = "SOURCE",
                                .help = "[NAME[:PRIORITY]=] and a folder, a file or oci://REF",
                                .letter = 'c',
                                .repeats = true,
                                .takes_path = true};
inline const Option kCaDir = {.name = "--ca-dir",
                              .value = "DIR",
                              .help = "Private CAs (*.crt) and client pairs (*.cert, *.key) for registries",
                              .takes_path = true};
inline const Option kCacheDir = {.name = "--cache-dir",
                                 .value = "DIR",
                                 .help = "Keeps pulled images; by default ~/.cache/chandler",
                                 .takes_path = true};

struct CatalogSource {
  std::string name;
  int32_t priority = 0;
  std::string source;
};

// The --catalog options, with unique names. One without a name is called after its source.
absl::StatusOr<std::vector<CatalogSource>> CatalogSources(const Invocation& invocation);

// The path itself, which must exist; or for oci://REF the image's folder in the cache, pulled if need be.
absl::StatusOr<std::filesystem::path> Locate(const Invocation& invocation, std::string_view source,
                                             image::Content content);

absl::StatusOr<select::CatalogList> LoadCatalogs(const Invocation& invocation);

// The JSON or YAML documents of a file, or for "-" of standard input.
absl::StatusOr<std::vector<json::Value>> ReadDocuments(const std::string& path);

}  // namespace chandler::cli
