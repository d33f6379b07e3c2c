#pragma once

#include <string>

#include "libs/common/conditions/condition.h"
#include "services/resolver/rollout/revision.h"

namespace chandler::rollout {

// Most probes pass and most teardowns end within this time, and a status on the way would cost three writes.
inline constexpr absl::Duration kQuietStart = absl::Seconds(2);

// Where a revision stands after a turn.
struct Progress {
  enum State {
    kReady,
    kProbeFailing,  // `message` names the first object that is not ready.
    kRetrying,
    kBlocked,   // Only a change to the revision's Secrets can help.
    kArchived,  // `message` says what was kept, if anything.
    kUnknown,   // A mirror is not current, so nothing can be said.
  } state;
  std::string message;
};

inline constexpr std::string_view kCollisionPrefix = "revision object collisions";

// When the revision is overdue, if it has a deadline that still counts.
absl::Time DeadlineOf(const Revision& revision);

// The revision's conditions after `progress`.
conditions::Conditions RevisionConditions(const Revision& revision, const Progress& progress, absl::Time now);

// The status of a ClusterObjectDeployment whose template stands as `newest`, one of `revisions`.
json::Value DeploymentStatus(const kube::Object& deployment, const std::vector<Revision>& revisions,
                             const Revision& newest, absl::Time now);

}  // namespace chandler::rollout
