#pragma once

#include <optional>

#include "services/resolver/controllers/extension.h"

namespace chandler::controllers {

// The condition UpgradeAvailable, if the user's own settings keep the extension from a newer bundle.
std::optional<conditions::Condition> AvailableUpgrade(const Extension& extension,
                                                      const Planner::Verdict& verdict,
                                                      const select::CatalogList& catalogs);

}  // namespace chandler::controllers
