#pragma once

#include <vector>

#include "services/resolver/select/catalogs.h"
#include "tests/unit/decisions/sample_catalog.h"

// Catalogs with dependencies. Properties end in a comma, so that they can be joined with +.
namespace chandler::sample {

inline std::string Needs(std::string_view package, std::string_view range = ">=0.0.0") {
  return fmt::format("{{type: olm.package.required, value: {{packageName: {}, versionRange: '{}'}}}},",
                     package, range);
}

inline std::string NeedsApi(std::string_view kind) {
  return fmt::format("{{type: olm.gvk.required, value: {{group: x.io, version: v1, kind: {}}}}},", kind);
}

inline std::string Provides(std::string_view kind) {
  return fmt::format("{{type: olm.gvk, value: {{group: x.io, version: v1, kind: {}}}}},", kind);
}

inline std::string Constraint(std::string_view value) {
  return fmt::format("{{type: olm.constraint, value: {}}},", value);
}

// A package whose bundles 1.0.0, 2.0.0 and so on have these properties, and follow each other in "stable".
inline std::string Line(std::string_view package, const std::vector<std::string>& bundles) {
  std::string text;
  std::string entries;
  for (size_t i = 1; i <= bundles.size(); ++i) {
    text += Bundle(package, fmt::format("{}.0.0", i), bundles[i - 1]);
    entries += fmt::format("{{name: {0}.v{1}.0.0, replaces: {0}.v{2}.0.0, skipRange: '<{1}.0.0'}},", package,
                           i, i - 1);
  }
  return text + Channel(package, "stable", entries);
}

inline select::CatalogList Main(std::string_view content) {
  return select::CatalogList({{.name = "main", .snapshot = Load(content)}});
}

}  // namespace chandler::sample
