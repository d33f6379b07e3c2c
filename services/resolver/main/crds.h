#pragma once

#include <map>
#include <string>
#include <string_view>

namespace chandler::resolver {

// The chart's CRDs for the kinds that the resolver serves, by name.
std::map<std::string, std::string_view> Crds();

}  // namespace chandler::resolver
