#pragma once

#include "libs/common/mirror/mirror.h"

namespace chandler::controllers {

// Has every scrape show what the extensions' statuses say, for as long as the result is kept.
[[nodiscard]] Subscription PublishExtensionMetrics(const mirror::Mirror& extensions);

}  // namespace chandler::controllers
