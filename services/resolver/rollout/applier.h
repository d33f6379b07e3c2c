#pragma once

#include <functional>
#include <string>
#include <vector>

#include "libs/common/controller/pass.h"
#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/content.h"
#include "services/resolver/rollout/mirror_pool.h"
#include "services/resolver/rollout/probes.h"
#include "services/resolver/rollout/progress.h"

namespace chandler::rollout {

// Brings the cluster in line with one revision, for one turn. It makes no request for an object that the
// mirrors show to be in order.
class Applier {
 public:
  struct Inputs {
    controller::Pass& pass;
    Actor& actor;
    MirrorPool& installed;
    const Claimant& claimant;
    const Probes& probes;
    Content& content;
    std::function<absl::Status()> restore_objects;    // Undoes Content::Shed.
    std::function<absl::Status()> before_inheriting;  // Called before an object is taken from OLM v1.
  };

  explicit Applier(Inputs inputs) : in_(std::move(inputs)) {}

  // Applies and probes phase after phase. It stops at the first that is not ready, unless `repair_all`.
  Progress Run(bool repair_all);

  // The objects that were created or changed.
  const std::vector<kube::Ref>& written() const { return written_; }

  // Whether an object was written that the revision did not hold before, as opposed to one that had drifted.
  bool has_advanced() const { return has_advanced_; }

  // When to look again even if no event comes.
  absl::Time recheck_at() const { return recheck_at_; }

 private:
  struct Step;

  Progress RunPhase(size_t index);
  // Nullopt once every step knows its mirror and what that shows.
  std::optional<Progress> LookUp(Phase& phase, std::vector<Step>& steps);
  absl::Status Decide(Step& step);
  // Dry-runs or applies the steps that need it. Returns false if some met a surprise and were read again.
  absl::StatusOr<bool> Write(std::vector<Step>& steps, bool dry_run);
  absl::Status Accept(Step& step, const std::string& reply);
  absl::Status ReadLive(const std::vector<Step*>& steps);
  // Hands over an object that OLM v1 installed for this owner. `reply` is the whole of `step.live`.
  absl::Status Inherit(Step& step, const std::string& reply);
  Progress Probe(std::vector<Step>& steps);

  absl::Status NudgeCrd(const Step& step);

  Inputs in_;
  absl::Time recheck_at_ = absl::InfiniteFuture();
  std::vector<kube::Ref> written_;
  bool has_advanced_ = false;
};

}  // namespace chandler::rollout
