#include "services/resolver/rollout/set_controller.h"

#include "services/resolver/rollout/handover.h"

namespace chandler::rollout {
namespace {

// Workers mostly wait for the API server; more than this only lengthen its queues.
constexpr int kSetWorkers = 8;

// OLM v1's revisions are for the take-over of their extension to read and remove, unless that is gone.
absl::StatusOr<bool> AwaitsTakeover(kube::Client& client, const kube::Object& set) {
  if (!IsOlmRevision(set) || !set.deleted) return IsOlmRevision(set);
  const kube::OwnerReference& owner = *set.Controller();
  const absl::StatusOr<kube::Object> extension =
      client.Read(kube::GetMetadata({kube::Gvk::Of(owner.api_version, owner.kind), "", owner.name}));
  if (kube::IsGone(extension.status())) return false;
  RETURN_IF_ERROR(extension);
  return extension->uid == owner.uid;
}

}  // namespace

SetController::SetController(Mirrors& mirrors, kube::Client& client, controller::Leader& leader,
                             controller::Events& events, UninstallHold uninstall_hold)
    : uninstall_hold_(std::move(uninstall_hold)),
      mirrors_(mirrors),
      events_(events),
      installed_(
          mirrors.watcher,
          [this, owners = controller::ByIndex(LabelledOwnerKey)](const mirror::Delta& delta) {
            for (const std::string& key : owners(delta)) controller_.Enqueue(key);
          },
          [this] {
            for (const kube::ObjectPtr& set : mirrors_.sets.All()) controller_.Enqueue(SetOwnerKey(*set));
          }),
      user_secrets_(
          mirrors.watcher,
          [this](const mirror::Delta& delta) {
            const std::string quoted = Quote(delta.Latest().name);
            for (const kube::ObjectPtr& set : mirrors_.sets.All()) {
              if (set->fields.find(quoted) != std::string::npos) controller_.Enqueue(SetOwnerKey(*set));
            }
          },
          [] {}),
      controller_({.name = "cluster-object-set", .workers = kSetWorkers, .leader = &leader}, client,
                  std::bind_front(&SetController::Reconcile, this)) {
  controller_.Watch(mirrors.sets, controller::ByIndex(SetOwnerKey));
  controller_.Watch(mirrors.secrets, controller::ByIndex(LabelledOwnerKey));
}

SetController::~SetController() {
  installed_.Silence();
  user_secrets_.Silence();
}

absl::StatusOr<controller::Outcome> SetController::Reconcile(const std::string& owner_key,
                                                             controller::Pass& pass) {
  OwnerMemory memory;
  {
    const absl::MutexLock lock(&mutex_);
    if (auto kept = memories_.extract(owner_key)) memory = std::move(kept.mapped());
  }
  std::vector<kube::ObjectPtr> sets;
  for (kube::ObjectPtr& set : mirrors_.sets.Indexed(owner_key)) {
    ASSIGN_OR_RETURN(const bool awaits_takeover, AwaitsTakeover(pass.client(), *set));
    if (!awaits_takeover) sets.push_back(std::move(set));
  }
  std::vector<Revision> revisions = ToRevisions(sets);
  if (revisions.empty()) return controller::Outcome::Done();
  absl::StatusOr<controller::Outcome> outcome = TakeOwnerTurn(
      {uninstall_hold_, mirrors_, installed_, user_secrets_, events_, pass, memory}, std::move(revisions));
  const absl::MutexLock lock(&mutex_);
  memories_.emplace(owner_key, std::move(memory));
  return outcome;
}

}  // namespace chandler::rollout
