#pragma once

#include "services/resolver/rollout/siblings.h"

namespace chandler::rollout {

// Rolls out or repairs the active revisions, newest first, and archives those that a ready one replaces.
absl::Status AdvanceActiveRevisions(Siblings& siblings);

}  // namespace chandler::rollout
