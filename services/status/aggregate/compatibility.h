#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "libs/common/conditions/condition.h"

// Holds a cluster's next minor upgrade for operators whose olm.maxOpenShiftVersion does not reach it.
namespace chandler::aggregate {

struct InstalledCsv {
  std::string name;             // "NAMESPACE/NAME".
  std::string_view properties;  // {"properties": [{type, value}]}, or empty.
};

struct InstalledExtension {
  std::string_view name;
  std::string_view bundle;
  std::string_view properties;  // [{type, value}], or empty.
};

// The condition InstalledOLMOperatorsUpgradeable. It is False too for a value that cannot be read.
conditions::Condition CheckCompatibility(std::string_view cluster_version, std::span<const InstalledCsv> csvs,
                                         std::span<const InstalledExtension> extensions);

// That condition when nothing stands in the way.
conditions::Condition Compatible();

}  // namespace chandler::aggregate
