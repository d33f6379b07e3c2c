#pragma once

#include <string>
#include <string_view>

#include "tests/cluster/extension_fixture.h"

namespace chandler::test {

// A catalog image whose layers hold these entries, with /configs as its folder.
TestImage CatalogImage(const std::vector<std::vector<TarEntry>>& layers);

// Asks the catalogs' HTTP API for a path below the catalog's base.
http::Response AskCatalog(const std::string& catalog, std::string_view path, const TextMap& headers = {},
                          const std::string& method = "GET");

}  // namespace chandler::test
