#pragma once

#include "cli/cluster.h"
#include "cli/migrate/plan.h"

// The half of `chandler migrate` that reads: it asks the cluster and the resolver for what planning needs.
namespace chandler::cli::migration {

// A list that the caller may not read is FailedPrecondition, with a line for each.
absl::StatusOr<migrate::Snapshot> ReadSnapshot(kube::Client& client);

// The resolver is needed only if the survey has installs.
absl::StatusOr<migrate::Plan> Inquire(const Invocation& invocation, kube::Client& client,
                                      const migrate::Snapshot& cluster, migrate::Survey survey);

}  // namespace chandler::cli::migration
