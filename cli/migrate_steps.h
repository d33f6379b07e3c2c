#pragma once

#include "cli/cluster.h"
#include "cli/migrate/move.h"

// The half of `chandler migrate` that writes. Each step reads first and writes nothing if it has been done,
// so a move that was cut short is finished by carrying it out again. `moves` has dependencies first.
namespace chandler::cli::migration {

// Makes every write as a dry run, and returns a line for each that the API server would refuse.
absl::StatusOr<std::vector<std::string>> Rehearse(const Invocation& invocation, kube::Client& client,
                                                  const std::vector<migrate::Move>& moves);

absl::Status CarryOut(const Invocation& invocation, kube::Client& client,
                      const std::vector<migrate::Move>& moves);

}  // namespace chandler::cli::migration
