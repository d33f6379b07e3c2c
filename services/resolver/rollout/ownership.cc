#include "services/resolver/rollout/ownership.h"

#include "libs/olm_v0/csv.h"
#include "services/resolver/rollout/handover.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {
namespace {

Verdict AmongSiblings(const kube::Object& live, const Claimant& claimant, bool has_our_uid) {
  const int64_t revision = ParseInteger<int64_t>(StampOf(live, kRevisionAnnotation)).value_or(0);
  if (revision == claimant.revision && has_our_uid) return {Verdict::kOurs};
  if (revision < claimant.revision || !claimant.active_siblings.contains(revision)) return {Verdict::kAdopt};
  if (revision > claimant.revision) return {Verdict::kNewer};
  return {Verdict::kCollide, fmt::format("another revision {} of {}", revision, claimant.owner.Key())};
}

}  // namespace

Verdict Judge(const kube::Object& live, const Claimant& claimant, Protection protection,
              std::string_view content_hash) {
  const std::string_view uid = Lookup(live.labels, kOwnerUidLabel);
  const std::string labelled_owner = LabelledOwnerKey(live);
  // The hash covers the owner's uid, so it still tells after somebody has removed the labels.
  const bool has_our_uid =
      uid.empty() ? StampOf(live, kContentHashAnnotation) == content_hash : uid == claimant.owner.uid;
  if (has_our_uid || claimant.owner_uids.contains(uid)) return AmongSiblings(live, claimant, has_our_uid);
  // An earlier owner of this name left it behind, by orphan deletion or in a backup.
  if (!uid.empty() && labelled_owner == claimant.owner.Key()) return {Verdict::kAdopt};
  if (IsFromOlm(live, claimant.owner, claimant.owner_uids)) return {Verdict::kAdopt};

  if (const std::string_view csv = Lookup(live.labels, olm_v0::kOwnerLabel); !csv.empty()) {
    return {Verdict::kCollide, fmt::format("ClusterServiceVersion/{}", csv)};
  }
  if (protection == Protection::kNone) return {Verdict::kAdopt};
  if (!labelled_owner.empty() && labelled_owner != claimant.owner.Key())
    return {Verdict::kCollide, labelled_owner};
  if (const kube::OwnerReference* controller = live.Controller()) {
    // A running OLM v0 overwrites the Role and RoleBinding of every OperatorCondition, ours included.
    if (controller->kind == "OperatorCondition" && controller->name == live.name) return {Verdict::kAdopt};
    return {Verdict::kCollide, fmt::format("{}/{}", controller->kind, controller->name)};
  }
  if (const std::string_view released = Lookup(live.annotations, kReleasedAnnotation); !released.empty()) {
    if (released == claimant.claim) return {Verdict::kAdopt};
    return {Verdict::kCollide, fmt::format("kept, with its data, for {}", Quote(released))};
  }
  if (protection == Protection::kPrevent || live.annotations.contains(kRevisionAnnotation)) {
    return {Verdict::kCollide, "none; the object was not made by this owner"};
  }
  return {Verdict::kAdopt};
}

}  // namespace chandler::rollout
