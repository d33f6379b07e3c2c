#pragma once

#include <string>
#include <variant>
#include <vector>

#include "services/resolver/controllers/draft.h"

// Going back to a retained revision, with no catalog or registry.
namespace chandler::controllers {

// The latest of `revisions` that holds that version and has succeeded. The error lists the versions on offer.
absl::StatusOr<const rollout::Revision*> FindRetained(const std::vector<rollout::Revision>& revisions,
                                                      std::string_view package, std::string_view version);

// Final for a FailedPrecondition, and retried for anything else.
Obstacle RollbackObstacle(std::string_view version, const absl::Status& cause);

std::variant<Draft, Obstacle> DraftRetained(kube::Client& client, const rollout::Revision& retained,
                                            const std::string& system_namespace);

// Gives `draft` the subject's CRDs as the cluster has them, its own and those that later bundles added, so
// that no stored field is pruned. FailedPrecondition if the draft's operator could not work with them.
absl::Status KeepLiveCrds(rollout::Actor& actor, const Subject& subject,
                          const std::vector<rollout::Revision>& revisions, Draft& draft);

}  // namespace chandler::controllers
