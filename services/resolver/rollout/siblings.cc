#include "services/resolver/rollout/siblings.h"

#include "services/resolver/rollout/handover.h"
#include "services/resolver/rollout/lineage.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {

bool IsLeaving(const Revision& revision) {
  return !revision.active() && revision.object.HasFinalizer(kTeardownFinalizer);
}

RevisionMemory& Siblings::MemoryOf(const Revision& revision) const {
  return context.memory.try_emplace(revision.object.uid, RevisionMemory{.last_moved = now}).first->second;
}

absl::Status Siblings::Load(const Revision& revision) const {
  const auto fresh = [&mirrors = context.mirrors](const kube::Ref& ref) {
    const kube::ObjectPtr secret = mirrors.secrets.Find(ref.name, ref.ns);
    return secret ? mirrors.fresh_secrets.Take(secret->uid) : "";
  };
  ASSIGN_OR_RETURN(Content loaded, LoadContent(client(), revision, context.mirrors.system_namespace, fresh));
  if (revision.object.annotations.contains(kTakenOverAnnotation)) StampDeploymentsWithLabels(loaded);
  std::optional<Content>& content = MemoryOf(revision).content;
  if (content && !content->phases.empty()) return content->Refill(std::move(loaded));
  content = std::move(loaded);
  return absl::OkStatus();
}

absl::Status Siblings::Report(Revision& revision, const Progress& progress) const {
  json::Value status = json::At(revision.fields, "status");
  json::Edit(status)["conditions"] = conditions::ToJson(RevisionConditions(revision, progress, now));
  const std::optional<Content>& content = MemoryOf(revision).content;
  if (content && !content->phases.empty() && json::Items(status, "observedPhases").empty()) {
    json::Array& observed = json::Edit(status)["observedPhases"].emplace_array();
    for (const Phase& phase : content->phases)
      observed.push_back(json::Object{{"name", phase.name}, {"digest", phase.digest}});
  }
  if (status == json::At(revision.fields, "status")) return absl::OkStatus();
  RETURN_IF_ERROR(context.pass.SetStatus(context.mirrors.sets, revision.object, status));
  revision = Revision(revision.object);
  return absl::OkStatus();
}

void Siblings::Record(const Revision& revision, std::string reason, std::string note) const {
  const kube::Ref top = TopOwnerOf(revision);
  context.events.Record({top, top.gvk == kSetKind ? revision.object.uid : revision.owner.uid,
                         std::move(reason), std::move(note)});
}

}  // namespace chandler::rollout
