#pragma once

#include <span>
#include <string>
#include <string_view>

#include "libs/common/conditions/condition.h"
#include "services/resolver/catalog/package.h"

namespace chandler::select {

// Deprecated, PackageDeprecated, ChannelDeprecated and BundleDeprecated, in that order, without generation
// or time. `package` is a Decision's, and null makes them Unknown. With no `channels`, every channel counts.
// `installed_bundle` names the bundle that is installed, not one being rolled out; "" if there is none.
conditions::Conditions DeprecationConditions(const catalog::Package* package,
                                             std::span<const std::string> channels,
                                             std::string_view installed_bundle);

}  // namespace chandler::select
