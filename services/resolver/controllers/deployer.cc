#include "services/resolver/controllers/deployer.h"

#include "libs/common/kube/manifest.h"
#include "libs/operator_condition/objects.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

// A revision reports once it has stood still for two seconds, so this runs out only behind a backlog.
constexpr absl::Duration kVerdictPatience = absl::Seconds(10);

json::Value TemplateOf(const kube::Object& deployment) {
  return controller::FieldsOf(deployment, "spec.template");
}

// What can change without rendering again.
void ApplySettings(const Subject& subject, json::Value& spec_template) {
  json::Object& annotations = json::Edit(spec_template, "metadata.annotations");
  for (const auto& entry : subject.account.AnnotationPatch()) {
    annotations.erase(entry.key());
    if (!entry.value().is_null()) annotations.insert(entry);
  }
  json::Edit(spec_template, "spec").erase("progressDeadlineMinutes");
  if (subject.deadline_minutes != 0)
    json::Edit(spec_template, "spec")["progressDeadlineMinutes"] = subject.deadline_minutes;
}

// A deployment of the right name is the subject's if it was made for it, or for an earlier subject of that
// name and package that was deleted with the orphan policy.
std::optional<Obstacle> DeploymentObstacle(const Subject& subject, const kube::Object& deployment,
                                           const std::optional<BundleIdentity>& held) {
  const bool is_orphan = deployment.Controller() == nullptr && held && held->package == subject.package &&
                         rollout::LabelledOwnerKey(deployment) == subject.owner().Key();
  if (!deployment.deleted && (deployment.IsOwnedBy(subject.object.uid) || is_orphan)) return std::nullopt;
  return Obstacle{
      Obstacle::kRetrying,
      fmt::format("ClusterObjectDeployment {} {}", Quote(deployment.name),
                  deployment.deleted ? "is being deleted" : "belongs to something else; choose another name"),
      true};
}

}  // namespace

absl::StatusOr<controller::Outcome> Deployer::Result::Outcome() const {
  if (obstacle && obstacle->needs_retry) return absl::UnavailableError(obstacle->message);
  return controller::Outcome::Done();
}

Deployer::Deployer(rollout::Mirrors& mirrors, Images& images, bundle::CertificateProvider provider,
                   controller::Events& events)
    : mirrors_(mirrors),
      images_(images),
      provider_(provider),
      events_(events),
      operator_conditions_(mirrors.watcher,
                           {.gvk = operator_condition::kKind, .label_selector = rollout::kOwnerUidLabel}),
      pulls_([this](const std::string& key) { pulled_.Notify(key); }) {}

Subscription Deployer::Serve(const kube::Gvk& kind, controller::Controller& controller) {
  const auto name_in = [prefix = rollout::Owner{kind.kind}.Key()](const std::string& key) {
    return key.starts_with(prefix) ? key.substr(prefix.size()) : "";
  };
  const controller::KeyMapper owners = controller::ByIndex(
      [name_in](const kube::Object& object) { return name_in(rollout::LabelledOwnerKey(object)); });
  // The deployment rolls up what happens to its sets, so only their loss, or a Secret's, is news.
  const auto on_loss = [owners](const mirror::Delta& delta) {
    return !delta.after || delta.after->deleted ? owners(delta) : std::vector<std::string>();
  };
  controller.Watch(mirrors_.deployments, owners);
  controller.Watch(mirrors_.sets, on_loss);
  controller.Watch(mirrors_.secrets, on_loss);
  auto subscriptions = std::make_shared<std::vector<Subscription>>();
  subscriptions->push_back(pulled_.Add([&controller, name_in](const std::string& key) {
    if (const std::string name = name_in(key); !name.empty()) controller.Enqueue(name);
  }));
  subscriptions->push_back(operator_conditions_.OnChange([&controller, owners](const mirror::Delta& delta) {
    if (!delta.before) return;
    for (const std::string& name : owners(delta)) controller.Enqueue(name);
  }));
  return subscriptions;
}

absl::StatusOr<Deployer::Result> Deployer::Deploy(const Subject& subject,
                                                  std::optional<BundleIdentity> target,
                                                  controller::Pass& pass) {
  Result result;
  const bool has_new_choice = target.has_value();
  if (const kube::ObjectPtr stored = mirrors_.deployments.Find(subject.deployment_name)) {
    const std::optional<BundleIdentity> held = HeldBundle(stored.get());
    result.obstacle = DeploymentObstacle(subject, *stored, held);
    if (result.obstacle) return result;
    result.deployment = *stored;
    if (!target) target = held;
  }
  const int64_t generation = result.deployment ? result.deployment->generation : 0;
  absl::Status written = target ? Converge(subject, *target, result, pass) : absl::OkStatus();
  if (written.ok() && !result.obstacle) {
    pulls_.Forget(subject.owner().Key());
    if (result.deployment) {
      result.quiet_until = AwaitVerdict(subject.owner().Key(), *result.deployment,
                                        result.deployment->generation != generation);
    }
    if (has_new_choice) written = DeleteUnusedSecrets(subject, *result.deployment, pass.client());
  }
  if (absl::IsAborted(written) || absl::IsAlreadyExists(written)) return written;
  if (!written.ok()) result.obstacle = Obstacle{Obstacle::kRetrying, std::string(written.message()), true};
  return result;
}

absl::Time Deployer::AwaitVerdict(const std::string& key, const kube::Object& deployment,
                                  bool is_just_written) {
  const absl::MutexLock lock(&mutex_);
  if (is_just_written) awaited_[key] = absl::Now() + kVerdictPatience;
  const auto awaited = awaited_.find(key);
  if (awaited == awaited_.end()) return absl::InfinitePast();
  if (json::Integer(controller::FieldsOf(deployment, "status.observedGeneration")) != deployment.generation)
    return awaited->second;
  awaited_.erase(awaited);
  return absl::InfinitePast();
}

void Deployer::Forget(const kube::Gvk& kind, const std::string& name) {
  const std::string key = rollout::Owner{kind.kind, name}.Key();
  pulls_.Forget(key);
  const absl::MutexLock lock(&mutex_);
  awaited_.erase(key);
}

absl::Status Deployer::Install(const Subject& subject, std::optional<kube::Object> deployment,
                               rollout::Packed packed, controller::Pass& pass) const {
  RETURN_IF_ERROR(StoreSecrets(subject, std::move(packed.secrets), pass));
  ApplySettings(subject, packed.deployment_template);
  return Write(subject, deployment, std::move(packed.deployment_template), pass);
}

absl::Status Deployer::Converge(const Subject& subject, const BundleIdentity& target, Result& result,
                                controller::Pass& pass) {
  const json::Value stored_template = result.deployment ? TemplateOf(*result.deployment) : json::Value();
  json::Value spec_template = stored_template;
  const bool has_content = std::ranges::all_of(
      rollout::SecretsReferencedBy(json::Items(stored_template, "spec.phases"), mirrors_.system_namespace),
      [&](const kube::Ref& secret) { return mirrors_.secrets.Find(secret.name, secret.ns) != nullptr; });
  if (!has_content ||
      !IsCurrent(subject, target, json::TextMembers(stored_template, "metadata.annotations"))) {
    RETURN_IF_ERROR(Renew(subject, target, spec_template, result, pass));
  }
  if (spec_template.is_null()) return absl::OkStatus();

  // Settings take effect even while a new bundle is held up: a new account must confine the old one too.
  ApplySettings(subject, spec_template);
  RETURN_IF_ERROR(pass.SetFinalizer(subject.mirror, subject.object, kUninstallFinalizer, true));
  if (spec_template == stored_template && result.deployment->IsOwnedBy(subject.object.uid))
    return absl::OkStatus();
  return Write(subject, result.deployment, std::move(spec_template), pass);
}

absl::Status Deployer::Renew(const Subject& subject, const BundleIdentity& target, json::Value& spec_template,
                             Result& result, controller::Pass& pass) {
  const Preparation preparation(pass.client(), mirrors_, subject, target,
                                json::TextMembers(spec_template, "metadata.annotations"), provider_);
  Pulls<PulledBundle>::State state;
  if (subject.retained == nullptr) {
    state = Pull(subject, preparation.Image());
    if (!state.result) {
      result.obstacle = Obstacle{Obstacle::kPending,
                                 fmt::format("Pulling bundle {} from {}.", Quote(target.name), target.image)};
      result.quiet_until = state.quiet_until;
      return absl::OkStatus();
    }
    if (const absl::Status& error = state.result->status(); !error.ok()) {
      result.obstacle = BundleObstacle(
          absl::IsInvalidArgument(error) ? Obstacle::kBlocked : Obstacle::kRetrying, target, error);
      return absl::OkStatus();
    }
  }
  auto outcome = preparation.Run(state.result ? &**state.result : nullptr);
  if (auto* obstacle = std::get_if<Obstacle>(&outcome)) {
    result.obstacle = std::move(*obstacle);
    return absl::OkStatus();
  }
  auto& prepared = std::get<Preparation::Prepared>(outcome);
  RETURN_IF_ERROR(StoreSecrets(subject, std::move(prepared.packed.secrets), pass));
  spec_template = std::move(prepared.packed.deployment_template);
  for (std::string& doubt : prepared.doubts)
    events_.Record(subject.Event("BundleUnchecked", std::move(doubt), true));
  return absl::OkStatus();
}

Pulls<PulledBundle>::State Deployer::Pull(const Subject& subject,
                                          const absl::StatusOr<image::Reference>& reference) {
  if (!reference.ok()) {
    pulls_.Forget(subject.owner().Key());
    return {.result = reference.status()};
  }

  return pulls_.Poll(
      subject.owner().Key(),
      {.id = fmt::format("{} {} {}", subject.object.uid, reference->ToString(), subject.is_plain),
       .registry = reference->registry,
       .run = std::bind_front(&Images::PullBundle, &images_, *reference, subject.is_plain),
       .is_final = std::bind_front(Images::IsFinal, *reference)});
}

// The subject owns them until a revision does, so that a crash leaves none without an owner.
absl::Status Deployer::StoreSecrets(const Subject& subject, std::vector<json::Value> secrets,
                                    controller::Pass& pass) const {
  for (json::Value& secret : secrets) {
    const kube::Ref ref = rollout::RefOf(secret);
    if (mirrors_.secrets.Find(ref.name, ref.ns)) continue;
    json::Edit(secret, "metadata")["ownerReferences"].emplace_array().push_back(
        controller::ControllerReference(subject.mirror.gvk(), subject.object));
    const absl::StatusOr<kube::Object> stored =
        pass.Write(mirrors_.secrets, kube::Create(ref, json::Serialize(secret)));
    RETURN_IF_ERROR(Prefixed("storing the bundle's objects", stored.status()));
    json::Edit(secret, "metadata")["uid"] = stored->uid;
    mirrors_.fresh_secrets.Keep(stored->uid, json::Serialize(secret));
  }
  return absl::OkStatus();
}

// Those that were packed for a template that was never written, or never became a revision.
absl::Status Deployer::DeleteUnusedSecrets(const Subject& subject, const kube::Object& deployment,
                                           kube::Client& client) const {
  std::vector<kube::ObjectPtr> unadopted = mirrors_.secrets.Indexed(subject.owner().Key());
  std::erase_if(unadopted,
                [&](const kube::ObjectPtr& secret) { return !secret->IsOwnedBy(subject.object.uid); });
  if (unadopted.empty()) return absl::OkStatus();
  const auto keep_those_of = [&](const json::Value& holder) {
    for (const kube::Ref& used :
         rollout::SecretsReferencedBy(json::Items(holder, "spec.phases"), mirrors_.system_namespace)) {
      std::erase_if(unadopted, [&](const kube::ObjectPtr& secret) { return secret->name == used.name; });
    }
  };
  keep_those_of(TemplateOf(deployment));
  for (const kube::ObjectPtr& set : mirrors_.sets.Indexed(subject.owner().Key()))
    keep_those_of(controller::FieldsOf(*set));
  for (const kube::ObjectPtr& secret : unadopted) {
    const absl::Status deleted =
        client.Send(kube::Delete(mirrors_.secrets.RefOf(*secret), secret->uid, secret->resource_version))
            .status();
    if (!kube::IsGone(deleted)) RETURN_IF_ERROR(deleted);
  }
  return absl::OkStatus();
}

absl::Status Deployer::Write(const Subject& subject, std::optional<kube::Object>& deployment,
                             json::Value spec_template, controller::Pass& pass) const {
  const kube::Ref ref = {rollout::kDeploymentKind, "", subject.deployment_name};
  json::Value body = json::Object{{"apiVersion", ref.gvk.ApiVersion()}, {"kind", ref.gvk.kind}};
  json::Object& metadata = json::Edit(body, "metadata");
  metadata["name"] = ref.name;
  metadata["resourceVersion"] = deployment ? deployment->resource_version : kube::kOnlyIfAbsent;
  if (deployment) metadata["uid"] = deployment->uid;
  metadata["labels"] = json::ToObject(subject.owner().Labels());
  metadata["finalizers"] = json::ToArray({rollout::kTeardownFinalizer});
  metadata["ownerReferences"].emplace_array().push_back(
      controller::ControllerReference(subject.mirror.gvk(), subject.object));
  json::Edit(body, "spec")["template"] = std::move(spec_template);
  ASSIGN_OR_RETURN(
      deployment,
      pass.Write(mirrors_.deployments, kube::Apply(ref, json::Serialize(body),
                                                   "olm.operatorframework.io/clusterextension-controller")));
  return absl::OkStatus();
}

void Deployer::CollectBundles() {
  StringSet digests;
  for (const kube::ObjectPtr& deployment : mirrors_.deployments.All())
    digests.emplace(kube::AnnotationOf(TemplateOf(*deployment), kBundleDigestAnnotation));
  images_.KeepBundles(digests);
}

}  // namespace chandler::controllers
