#pragma once

#include <atomic>
#include <vector>

#include "libs/common/access/right.h"
#include "libs/common/kube/client.h"

namespace chandler::watcher {

// What the API server would ask of somebody who lists and watches `query`. A kind that it does not serve has
// no resource to ask about, so it sets `is_absent` and takes the rights to see CRDs come and go.
absl::StatusOr<std::vector<access::Right>> RightsToWatch(kube::Client& client, const kube::Query& query,
                                                         std::atomic<bool>& is_absent);

}  // namespace chandler::watcher
