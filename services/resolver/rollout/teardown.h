#pragma once

#include <functional>
#include <string>
#include <vector>

#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/inventory.h"

namespace chandler::rollout {

struct TeardownPlan {
  Inventory inventory;  // What to remove, where it still carries one of `owner_uids`.
  StringSet owner_uids;
  StringSet revisions;        // Unless empty, only objects that one of these numbers holds.
  std::string claim;          // Who may take back what is kept.
  bool is_uninstall = false;  // False while a sibling stays.

  // What a mirror shows of an object, or null. It spares a read, and may be stale: a deletion is conditional.
  std::function<kube::ObjectPtr(const kube::Ref&)> mirrored;

  // Whether the user has asked for data to go too. Called only if there is data.
  std::function<absl::StatusOr<bool>()> delete_data;
};

struct TeardownResult {
  std::string waiting_for;        // Empty once it is done.
  std::vector<std::string> kept;  // What was released, and why.
};

// The Service without which a CRD's instances could not be read, if it has several versions and a webhook.
std::optional<kube::Ref> ConversionService(const json::Value& crd);

// Whether it is a namespace, a volume or a claim.
bool HoldsData(const kube::Ref& ref);

// Takes the next steps of a teardown, from what exists, so it can be repeated from any point: first
// instances (only if data is to go), then unused CRDs, then the phases in reverse, each after the last is
// gone. CRDs in use, namespaces, volumes and claims are data: they are kept and marked as released.
absl::StatusOr<TeardownResult> TearDown(Actor& actor, const TeardownPlan& plan);

}  // namespace chandler::rollout
