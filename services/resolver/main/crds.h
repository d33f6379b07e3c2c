#pragma once

#include <map>
#include <string>
#include <string_view>

#include "libs/common/controller/crd_installer.h"

namespace chandler::resolver {

// The chart's CRDs for the kinds that the resolver serves, by name.
std::map<std::string, std::string_view> Crds();

// Those of them that OLM v1 may have installed.
controller::CrdInstaller::Predecessor OlmV1Crds();

}  // namespace chandler::resolver
