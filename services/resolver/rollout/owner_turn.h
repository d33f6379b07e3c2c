#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libs/common/controller/controller.h"
#include "libs/common/controller/events.h"
#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/content.h"
#include "services/resolver/rollout/mirror_pool.h"
#include "services/resolver/rollout/mirrors.h"

namespace chandler::rollout {

// Saves work between turns. Losing it costs reads, never correctness.
struct RevisionMemory {
  absl::Time last_moved;  // When it was first seen, or last had an object written.
  absl::Time leaving_since = absl::InfiniteFuture();
  Actor::Sighting account;  // From the last turn, until it has succeeded.
  std::optional<Content> content;
};
using OwnerMemory = std::map<std::string, RevisionMemory>;  // By the revision's uid.

// Why the uninstall of an owner must not start yet, or "".
using UninstallHold = std::function<std::string(const Owner&)>;

struct TurnContext {
  const UninstallHold& uninstall_hold;
  Mirrors& mirrors;
  MirrorPool& installed;     // Of objects that carry an owner's uid.
  MirrorPool& user_secrets;  // Of the namespaces in which users keep the content of their own revisions.
  controller::Events& events;
  controller::Pass& pass;
  OwnerMemory& memory;
};

// One turn for all the revisions of one owner, lowest number first.
absl::StatusOr<controller::Outcome> TakeOwnerTurn(const TurnContext& context,
                                                  std::vector<Revision> revisions);

}  // namespace chandler::rollout
