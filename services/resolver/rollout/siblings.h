#pragma once

#include <string>
#include <vector>

#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/owner_turn.h"
#include "services/resolver/rollout/progress.h"

namespace chandler::rollout {

// Whether it is archived or deleted, and has yet to be torn down.
bool IsLeaving(const Revision& revision);

// The revisions of one owner during one turn, and what rolling them out and retiring them both need.
struct Siblings {
  kube::Client& client() const { return context.pass.client(); }
  void WakeAt(absl::Time time) { again_at = std::min(again_at, time); }

  RevisionMemory& MemoryOf(const Revision& revision) const;

  // Fills remembered content in place, since an applier may be pointing into it.
  absl::Status Load(const Revision& revision) const;

  // Writes the revision's status if that changes it.
  absl::Status Report(Revision& revision, const Progress& progress) const;

  // Records an Event on the top owner.
  void Record(const Revision& revision, std::string reason, std::string note) const;

  const TurnContext& context;
  std::vector<Revision> revisions;  // Lowest number first.
  const absl::Time now;
  absl::Time again_at = absl::InfiniteFuture();
  // The newest revision's account counts, so that a change of account reaches the older ones too.
  Actor actor = {client(), Account::Of(revisions.back().object.annotations)};
};

}  // namespace chandler::rollout
