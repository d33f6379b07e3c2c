#pragma once

#include "libs/common/mirror/mirror.h"
#include "services/resolver/select/catalogs.h"

namespace chandler::controllers {

// Has every scrape show what the catalogs' statuses say and what this replica has loaded, for as long as the
// result is kept.
[[nodiscard]] Subscription PublishCatalogMetrics(const mirror::Mirror& catalogs,
                                                 const select::CatalogHolder& loaded);

}  // namespace chandler::controllers
