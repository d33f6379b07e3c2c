#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/common/controller/controller.h"
#include "libs/common/controller/events.h"
#include "services/status/adoption/copy_sweep.h"
#include "services/status/adoption/ledger.h"

namespace chandler::adoption {

// Labels the components of OLM v0's operators and lists them in Operators, from construction on. It mirrors
// sixteen kinds, so make one only through OlmV0::WhileActive. A kind that is absent counts as empty.
class Adopter {
 public:
  Adopter(const mirror::Channel& watcher, kube::Client& client, controller::Leader& leader,
          controller::Events& events);

 private:
  void Follow(const Kind& kind) ABSL_LOCKS_EXCLUDED(mutex_);
  // Brings the ledger up to date with the mirror for one object, and wakes whatever that concerns.
  void Record(const Kind& kind, std::string_view ns, std::string_view name)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void SetSynced(const Kind& kind, bool synced) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Whether another InstallPlan of its namespace has yet to get a label that `step` would take off this one.
  bool AwaitsSuccessor(const Step& step) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  bool IsWhole() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  absl::StatusOr<controller::Outcome> Label(const std::string& id, controller::Pass& pass)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<controller::Outcome> List(const std::string& name, controller::Pass& pass)
      ABSL_LOCKS_EXCLUDED(mutex_);

  std::map<const Kind*, mirror::Mirror> mirrors_;  // InstallPlans are indexed by namespace.
  mirror::Mirror operators_;                       // Indexed by the name in their label.
  controller::Events& events_;

  absl::Mutex mutex_;
  Ledger ledger_ ABSL_GUARDED_BY(mutex_);
  std::map<const Kind*, bool> synced_ ABSL_GUARDED_BY(mutex_);  // Whether the ledger has all of the kind.
  StringSet held_ids_ ABSL_GUARDED_BY(mutex_);                  // Keys that wait for a whole ledger.
  StringSet held_names_ ABSL_GUARDED_BY(mutex_);
  StringSet refused_names_ ABSL_GUARDED_BY(mutex_);  // In use, no legal names, and reported.

  controller::Controller lister_;
  controller::Controller labeller_;
  CopySweep sweep_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace chandler::adoption
