#pragma once

#include <string_view>
#include <vector>

#include "services/resolver/rollout/siblings.h"
#include "services/resolver/rollout/teardown.h"

namespace chandler::rollout {

// Sees archived and deleted revisions off, for one turn.
class Retirement {
 public:
  explicit Retirement(Siblings& siblings) : s_(siblings), c_(siblings.context) {}

  // Lets those go that must leave their objects, and finds out whether the owner itself is being removed.
  absl::Status ReleaseDeletedRevisions();
  bool owner_is_going() const { return owner_is_going_; }

  absl::Status TearDownLeavingRevisions();

 private:
  // Says why, and returns the error that has the turn repeated.
  absl::Status Postpone(const std::vector<Revision*>& leaving, std::string_view why);
  // What the leaving revisions list and no active one does. The newest's objects go first.
  absl::StatusOr<TeardownPlan> PlanTeardown(const std::vector<Revision*>& leaving);
  absl::StatusOr<Inventory> InventoryOf(const Revision& revision);
  absl::Status LetGo(Revision& revision);

  Siblings& s_;
  const TurnContext& c_;
  bool owner_is_going_ = false;
};

}  // namespace chandler::rollout
