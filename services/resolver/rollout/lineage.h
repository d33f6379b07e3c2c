#pragma once

#include <optional>
#include <string>

#include "libs/common/kube/client.h"
#include "services/resolver/rollout/revision.h"

// What deleting a revision means depends on the objects above it. All of this rests on live reads.
namespace chandler::rollout {

// The object at the top: the owner that the labels name, or else the revision itself.
kube::Ref TopOwnerOf(const Revision& revision);

// Whether a revision that is being deleted must leave its objects in place: because its deployment or
// owner lives on, or because it is being deleted with the orphan policy.
absl::StatusOr<bool> MustLeaveObjects(kube::Client& client, const Revision& revision,
                                      const std::string& system_namespace);

// Whether the top owner carries chandler.dev/uninstall: DeleteData.
absl::StatusOr<bool> WantsDataDeleted(kube::Client& client, const Revision& revision);

// The garbage collector ends an orphan deletion within milliseconds, and its only lasting trace is a
// dependent that has lost its owner reference. This gives a revision that a user made such a dependent.
absl::Status CreateOrphanWitness(kube::Client& client, const Revision& revision,
                                 const std::string& system_namespace);
absl::Status DeleteOrphanWitness(kube::Client& client, const Revision& revision,
                                 const std::string& system_namespace);

}  // namespace chandler::rollout
