#include "services/resolver/rollout/owner_turn.h"

#include <absl/time/clock.h>

#include "services/resolver/rollout/advance.h"
#include "services/resolver/rollout/retirement.h"

namespace chandler::rollout {

absl::StatusOr<controller::Outcome> TakeOwnerTurn(const TurnContext& context,
                                                  std::vector<Revision> revisions) {
  std::erase_if(context.memory, [&](const auto& entry) {
    return std::ranges::none_of(revisions, [&](const Revision& revision) {
      return revision.object.uid == entry.first && (revision.active() || IsLeaving(revision));
    });
  });
  Siblings siblings = {context, std::move(revisions), absl::Now()};
  Retirement retirement(siblings);
  RETURN_IF_ERROR(retirement.ReleaseDeletedRevisions());
  absl::Status failure = retirement.owner_is_going() ? absl::OkStatus() : AdvanceActiveRevisions(siblings);
  // During an uninstall, the deployment's controller is about to delete the revisions that remain.
  if (!retirement.owner_is_going() || std::ranges::none_of(siblings.revisions, &Revision::active))
    failure.Update(retirement.TearDownLeavingRevisions());
  RETURN_IF_ERROR(failure);
  return controller::Outcome::At(siblings.again_at);
}

}  // namespace chandler::rollout
