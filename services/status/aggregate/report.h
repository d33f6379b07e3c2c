#pragma once

#include <string_view>

#include "libs/common/reporter/health.h"
#include "services/status/aggregate/stored.h"

namespace chandler::aggregate {

// Fifty reporters, each with four messages this long, still fit in one object.
inline constexpr size_t kMaxReportMessageBytes = 4096;

// Every condition that `reporter` owns once it has reported `health`. Those on which the result has no
// bearing are carried over from `stored`, so a passing error does not end availability.
Stored ConditionsOfReport(std::string_view reporter, const reporter::Health& health, const Stored& stored,
                          absl::Time now);

}  // namespace chandler::aggregate
