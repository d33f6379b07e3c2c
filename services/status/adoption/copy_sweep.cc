#include "services/status/adoption/copy_sweep.h"

#include <absl/time/clock.h>

#include "libs/olm_v0/csv.h"
#include "services/status/adoption/component.h"

namespace chandler::adoption {
namespace {

// These two keep a turn short, since stopping waits for it.
constexpr absl::Duration kSnapshotPatience = absl::Milliseconds(500);
constexpr int kCopiesPerTurn = 100;

}  // namespace

CopySweep::CopySweep(mirror::Channel watcher, kube::Client& client, controller::Leader& leader)
    : watcher_(std::move(watcher)),
      controller_({.name = "adoption-copies", .leader = &leader}, client,
                  [this](const std::string& /*key*/, controller::Pass& pass) { return Sweep(pass); }) {
  controller_.Enqueue("all");
  controller_.Start();
}

absl::StatusOr<controller::Outcome> CopySweep::Sweep(controller::Pass& pass) {
  if (!copies_)
    copies_.emplace(watcher_,
                    kube::Query{.gvk = olm_v0::kCsvKind, .label_selector = olm_v0::kCopiedFromLabel});
  if (!copies_->AwaitSynced(kSnapshotPatience)) return controller::Outcome::At(absl::Now());
  absl::Status failure;
  int cleaned = 0;
  for (const kube::ObjectPtr& copy : copies_->All()) {
    const Names names = OperatorsOf(*copy);
    if (names.empty()) continue;
    const absl::Status written = pass.Write(*copies_, RemoveLabels(olm_v0::kCsvKind, *copy, names)).status();
    if (!kube::IsGone(written)) failure.Update(Prefixed(copies_->RefOf(*copy).ToText(), written));
    if (written.ok() && ++cleaned == kCopiesPerTurn) break;
  }
  RETURN_IF_ERROR(failure);
  // A pass that wrote still needs the mirror, to see its writes arrive.
  if (cleaned > 0) return controller::Outcome::At(absl::Now());
  copies_.reset();
  return controller::Outcome::Done();
}

}  // namespace chandler::adoption
