#pragma once

#include "services/resolver/bundle/bundle.h"

// Both fail with FailedPrecondition.
namespace chandler::bundle {

// Refuses a bundle for the first feature that Chandler cannot provide.
absl::Status CheckSupported(const Bundle& bundle);

// Reports every inconsistency, a line each.
absl::Status Validate(const Bundle& bundle);

}  // namespace chandler::bundle
