#pragma once

#include "services/resolver/bundle/output.h"

namespace chandler::bundle {

// The ServiceAccounts, roles and bindings for the CSV's permissions.
void AddRbac(const Install& install, Output& output);

}  // namespace chandler::bundle
