#include "services/status/adoption/adopter.h"

#include <absl/time/clock.h>
#include <spdlog/spdlog.h>

#include "services/status/adoption/inventory.h"

namespace chandler::adoption {
namespace {

using controller::Outcome;

// Also the most patches in flight.
constexpr int kLabelWorkers = 8;
constexpr int kListWorkers = 2;

// Components change in bursts, and one status write should cover a burst.
constexpr absl::Duration kListDelay = absl::Milliseconds(250);

// Marks an Operator that Chandler created, and so may delete.
constexpr char kGeneratedAnnotation[] = "chandler.dev/generated";

std::string LabelNameOf(const kube::Object& object) { return FitToLabel(object.name).value_or(""); }

kube::Call CreateOperator(const std::string& name) {
  json::Value body = json::Object{{"apiVersion", kOperatorKind.ApiVersion()}, {"kind", kOperatorKind.kind}};
  json::Edit(body, "metadata")["name"] = name;
  json::Edit(body, "metadata.annotations")[kGeneratedAnnotation] = "true";
  return kube::Create({kOperatorKind, "", name}, json::Serialize(body));
}

absl::Status UnlessGone(const absl::Status& status) {
  return kube::IsGone(status) ? absl::OkStatus() : status;
}

}  // namespace

Adopter::Adopter(const mirror::Channel& watcher, kube::Client& client, controller::Leader& leader,
                 controller::Events& events)
    : operators_(watcher, {kOperatorKind}, {.fields = {"status"}}, LabelNameOf),
      events_(events),
      lister_({.name = "adoption-operator", .workers = kListWorkers, .leader = &leader}, client,
              std::bind_front(&Adopter::List, this)),
      labeller_({.name = "adoption-label", .workers = kLabelWorkers, .leader = &leader}, client,
                std::bind_front(&Adopter::Label, this)),
      sweep_(watcher, client, leader) {
  for (const Kind& kind : ComponentKinds()) {
    mirrors_.try_emplace(
        &kind, watcher, kind.query, kind.projection,
        kind.name() == "InstallPlan" ? mirror::Indexer(&kube::Object::ns) : mirror::Indexer());
  }
  for (const Kind& kind : ComponentKinds()) Follow(kind);
  lister_.Watch(operators_, controller::ByIndex(LabelNameOf));
  lister_.Start();
  labeller_.Start();
}

// A mirror turns current before its listeners have heard of its objects, and announces that afterwards. So
// the ledger is whole for a kind at the announcement, or after the replay if the mirror was current before
// it.
void Adopter::Follow(const Kind& kind) {
  mirror::Mirror& mirror = mirrors_.at(&kind);
  subscriptions_.push_back(mirror.OnState([this, &kind, &mirror] {
    const absl::MutexLock lock(&mutex_);
    SetSynced(kind, mirror.state() != mirror::State::kUnsynced);
  }));
  const bool was_synced = mirror.state() != mirror::State::kUnsynced;
  subscriptions_.push_back(mirror.OnChange([this, &kind](const mirror::Delta& delta) {
    const absl::MutexLock lock(&mutex_);
    Record(kind, delta.Latest().ns, delta.Latest().name);
  }));
  const absl::MutexLock lock(&mutex_);
  if (!synced_.contains(&kind)) SetSynced(kind, was_synced);
}

void Adopter::Record(const Kind& kind, std::string_view ns, std::string_view name) {
  const Ledger::Woken woken =
      ledger_.Put(IdOf(kind.name(), ns, name), {&kind, mirrors_.at(&kind).Find(name, ns)});
  for (const std::string& id : woken.objects) labeller_.Enqueue(id);
  for (const std::string& key : woken.operators) lister_.EnqueueAt(key, absl::Now() + kListDelay);
}

void Adopter::SetSynced(const Kind& kind, bool synced) {
  synced_[&kind] = synced;
  if (!IsWhole()) return;
  for (const std::string& id : std::exchange(held_ids_, {})) labeller_.Enqueue(id);
  for (const std::string& name : std::exchange(held_names_, {})) lister_.Enqueue(name);
}

bool Adopter::IsWhole() const {
  return std::ranges::all_of(synced_, [](const auto& entry) { return entry.second; });
}

bool Adopter::AwaitsSuccessor(const Step& step) const {
  if (step.remove.empty() || step.component.kind->name() != "InstallPlan") return false;
  return std::ranges::any_of(
      mirrors_.at(step.component.kind).Indexed(step.component.object->ns),
      [&](const kube::ObjectPtr& plan) ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
        const std::optional<Names> due = ledger_.StepFor(IdOf("InstallPlan", plan->ns, plan->name)).apply;
        return due &&
               std::ranges::any_of(step.remove, [&](const std::string& name) { return due->contains(name); });
      });
}

absl::StatusOr<Outcome> Adopter::Label(const std::string& id, controller::Pass& pass) {
  Step step;
  {
    const absl::MutexLock lock(&mutex_);
    if (!IsWhole()) {
      held_ids_.insert(id);
      return Outcome::Done();
    }
    // This key's last write has reached the mirror, but perhaps not yet its listeners.
    const std::vector<std::string_view> parts = Split(id, '/');
    Record(KindNamed(parts[0]), parts[1], parts[2]);
    step = ledger_.StepFor(id);
    if (AwaitsSuccessor(step)) return absl::AbortedError("the next InstallPlan is not labelled yet");
    if (!step.warning.empty()) ledger_.MarkWarned(id, step.warning);
  }
  if (step.empty()) return Outcome::Done();
  const mirror::Mirror& mirror = mirrors_.at(step.component.kind);
  const kube::Object& object = *step.component.object;
  if (!step.warning.empty())
    events_.Record(
        {mirror.RefOf(object), object.uid, "UnusableOperatorName", step.warning, /*is_warning=*/true});
  absl::Status failure;
  if (step.apply) failure.Update(pass.Write(mirror, ApplyLabels(mirror.gvk(), object, *step.apply)).status());
  if (!step.remove.empty())
    failure.Update(pass.Write(mirror, RemoveLabels(mirror.gvk(), object, step.remove)).status());
  RETURN_IF_ERROR(UnlessGone(failure));
  return Outcome::Done();
}

absl::StatusOr<Outcome> Adopter::List(const std::string& name, controller::Pass& pass) {
  std::vector<Component> components;
  {
    const absl::MutexLock lock(&mutex_);
    if (!IsWhole()) {
      held_names_.insert(name);
      return Outcome::Done();
    }
    components = ledger_.ComponentsOf(name);
    if (!CanNameOperator(name)) {
      if (components.empty()) {
        refused_names_.erase(name);
      } else if (refused_names_.insert(name).second) {
        spdlog::warn("the label {} gets no Operator, since no object can have that name", LabelKey(name));
      }
      return Outcome::Done();
    }
  }
  const bool is_empty = components.empty();
  const json::Value status = InventoryStatus(name, std::move(components));
  // Besides the Operator of that name, users may have made some whose longer names are cut to it.
  std::vector<kube::Object> operators;
  for (const kube::ObjectPtr& object : operators_.Indexed(name)) operators.push_back(*object);
  if (!is_empty && std::ranges::find(operators, name, &kube::Object::name) == operators.end()) {
    absl::StatusOr<kube::Object> created = pass.Write(operators_, CreateOperator(name));
    if (absl::IsAlreadyExists(created.status())) return Outcome::Done();  // Its event is on the way.
    ASSIGN_OR_RETURN(operators.emplace_back(), std::move(created));
  }
  for (kube::Object& object : operators) {
    if (object.deleted) continue;
    if (is_empty && object.annotations.contains(kGeneratedAnnotation)) {
      const kube::Call call = kube::Delete(operators_.RefOf(object), object.uid, object.resource_version);
      RETURN_IF_ERROR(UnlessGone(pass.client().Send(call).status()));
    } else {
      RETURN_IF_ERROR(UnlessGone(pass.SetStatus(operators_, object, status)));
    }
  }
  return Outcome::Done();
}

}  // namespace chandler::adoption
