#pragma once

#include <span>
#include <vector>

#include "services/resolver/select/failure.h"
#include "services/resolver/select/filter.h"

namespace chandler::select {

// Why `filter` lets nothing through from `sources`, the selected catalogs that hold the package. It blames
// the first of catalog, package, channel, range and edges that leaves nothing. Not for use outside this
// folder.
std::vector<Cause> Diagnose(const Request& request, const CatalogList& catalogs,
                            std::span<const Source> sources, const Filter& filter);

}  // namespace chandler::select
