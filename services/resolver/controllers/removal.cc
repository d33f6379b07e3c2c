#include "services/resolver/controllers/removal.h"

#include "services/resolver/controllers/subject.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/revision.h"

namespace chandler::controllers {

absl::StatusOr<std::string> Uninstall(const Removal& removal, const rollout::Mirrors& mirrors,
                                      controller::Events& events, controller::Pass& pass) {
  kube::Object& object = removal.object;
  const char* finalizer = object.HasFinalizer(kUninstallFinalizer) ? kUninstallFinalizer : kOlmCacheFinalizer;
  // During an orphan deletion, the garbage collector is about to take our reference off the child.
  if (!object.HasFinalizer(finalizer) || object.HasFinalizer(rollout::kOrphanFinalizer)) return "";
  const absl::StatusOr<kube::Object> child = pass.client().Read(kube::GetMetadata(removal.child));
  if (!kube::IsGone(child.status())) RETURN_IF_ERROR(child);
  if (!child.ok() || !child->IsOwnedBy(object.uid)) {
    events.Record({removal.mirror.RefOf(object), object.uid, child.ok() ? "Orphaned" : "Uninstalled",
                   child.ok() ? "left every object in place" : "uninstalled"});
    RETURN_IF_ERROR(pass.SetFinalizer(removal.mirror, object, finalizer, false));
    return "";
  }
  // Clearing the account is how a user frees an uninstall whose account is gone.
  std::vector<rollout::Revision> revisions = rollout::ToRevisions(mirrors.sets.Indexed(removal.owner_key));
  if (!revisions.empty() &&
      rollout::Account::Of(revisions.back().object.annotations).User() != removal.account.User()) {
    RETURN_IF_ERROR(pass.PatchMetadata(mirrors.sets, revisions.back().object,
                                       {{"annotations", removal.account.AnnotationPatch()}}));
  }
  if (!removal.hold.empty()) return removal.hold;
  if (!child->deleted)
    RETURN_IF_ERROR(pass.client().Send(kube::Delete(removal.child, child->uid, child->resource_version)));
  for (const rollout::Revision& revision : revisions) {
    const conditions::Condition* progressing =
        conditions::Find(revision.stored_conditions, rollout::kProgressing);
    if (revision.object.deleted && progressing != nullptr &&
        progressing->observed_generation == revision.object.generation) {
      return progressing->message;
    }
  }
  return "";
}

}  // namespace chandler::controllers
