#pragma once

#include <re2/re2.h>

#include "services/resolver/select/catalogs.h"
#include "tests/support/base/paths.h"

// Reads the recorded decisions, for the library, the RPC and the command line alike.
namespace chandler::select {

inline std::vector<Catalog> CatalogsOf(const json::Value& input) {
  static StringMap<std::shared_ptr<const catalog::Snapshot>> loaded;
  std::vector<Catalog> catalogs;
  for (const json::Value& one : json::Items(input, "catalogs")) {
    const std::string_view path = json::Text(one, "path");
    if (!loaded.contains(path)) {
      loaded[path] = catalog::Snapshot::Load(test::SharedPath(path), {.digests = false}).value();
    }
    catalogs.push_back({.name = std::string(json::Text(one, "name")),
                        .priority = static_cast<int32_t>(json::Integer(one, "priority")),
                        .snapshot = loaded[path]});
  }
  return catalogs;
}

// Such as "1.2.0" for "db.v1.2.0".
inline std::string VersionInName(const std::string& name) {
  static const RE2 pattern(R"(\.v?(\d+\.\d+\.\d+.*)$)");
  std::string version;
  RE2::PartialMatch(name, pattern, &version);
  return version;
}

// What follows these phrases is a Go library's wording.
inline std::string_view FixedPart(std::string_view error) {
  for (const std::string_view phrase : {"is invalid:", "error finding upgrade edges:"}) {
    if (const size_t at = error.find(phrase); at != std::string_view::npos)
      return error.substr(0, at + phrase.size());
  }
  return error;
}

}  // namespace chandler::select
