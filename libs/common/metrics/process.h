#pragma once

#include "libs/common/metrics/metrics.h"

namespace chandler::metrics {

// Adds the process_* series that every Prometheus client has.
void ReadProcess(Readings& readings);

}  // namespace chandler::metrics
