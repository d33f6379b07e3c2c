#include "services/resolver/controllers/extension_status.h"

#include "libs/common/controller/pass.h"
#include "services/resolver/controllers/additions.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

using conditions::Condition;
using conditions::Truth;
using rollout::kAvailable;
using rollout::kProgressing;

Condition ProgressingOfObstacle(const Obstacle& obstacle) {
  switch (obstacle.kind) {
    case Obstacle::kPending:
      return {kProgressing, Truth::kTrue, "RollingOut", obstacle.message};
    case Obstacle::kBlocked:
      return {kProgressing, Truth::kFalse, "Blocked", obstacle.message};
    case Obstacle::kInvalidConfiguration:
      return {kProgressing, Truth::kFalse, "InvalidConfiguration", obstacle.message};
    default:
      return {kProgressing, Truth::kTrue, "Retrying", obstacle.message};
  }
}

Condition ProgressingOfDeployment(const kube::Object* deployment) {
  const conditions::Conditions all =
      conditions::FromJson(json::Items(controller::FieldsOf(*deployment, "status.conditions")));
  const Condition* own = conditions::Find(all, kProgressing);
  if (own == nullptr || own->observed_generation != deployment->generation) {
    return {kProgressing, Truth::kTrue, "RollingOut", "Revision is rolling out."};
  }
  if (own->reason == "NewClusterObjectSetProgressed")
    return {kProgressing, Truth::kTrue, "Succeeded", "Desired state reached"};
  if (own->reason == "ProgressDeadlineExceeded") return *own;
  if (own->reason.ends_with("InvalidSpecification"))
    return {kProgressing, Truth::kFalse, "Blocked", own->message};
  const bool is_retrying =
      own->reason == "RevisionObjectCollision" || own->reason == "RevisionPreconditionsNotMet";
  return {kProgressing, Truth::kTrue, is_retrying ? "Retrying" : "RollingOut", own->message};
}

Condition InstalledCondition(const Extension& extension, const ExtensionFacts& facts,
                             const Condition& progressing) {
  constexpr char kInstalled[] = "Installed";
  const std::optional<BundleIdentity>& installed = extension.installed;
  if (!installed && facts.obstacle && facts.obstacle->kind == Obstacle::kNoAccount)
    return {kInstalled, Truth::kUnknown, "Failed", progressing.message};
  if (!installed)
    return {kInstalled, Truth::kFalse, progressing.reason == "RollingOut" ? "Absent" : "Failed",
            "No bundle installed"};
  const Condition* stored = conditions::Find(extension.stored_conditions, kInstalled);
  if (installed->image.empty() && stored != nullptr) return *stored;
  return {kInstalled, Truth::kTrue, "Succeeded",
          fmt::format("Installed bundle {} successfully", installed->image)};
}

}  // namespace

conditions::Condition ProgressingCondition(const std::optional<Obstacle>& obstacle,
                                           const kube::Object* deployment) {
  return obstacle ? ProgressingOfObstacle(*obstacle) : ProgressingOfDeployment(deployment);
}

json::Value ExtensionStatus(const Extension& extension, const ExtensionFacts& facts, absl::Time now) {
  const json::Value rolled_up =
      facts.deployment == nullptr ? json::Value() : controller::FieldsOf(*facts.deployment, "status");
  Condition progressing = ProgressingCondition(facts.obstacle, facts.deployment);
  if (progressing.reason == "Succeeded" && !facts.held_back.empty())
    progressing.message += "; " + facts.held_back;
  conditions::Conditions fresh = facts.deprecations;
  fresh.push_back(InstalledCondition(extension, facts, progressing));
  fresh.push_back(progressing);

  // Availability is that of the installed revision, or before the first install of the newest.
  std::optional<Condition> available;
  bool past_installed = false;
  json::Array active;
  for (const json::Value& entry : json::Items(rolled_up, "activeRevisions")) {
    conditions::Conditions own = conditions::FromJson(json::Items(entry, "conditions"));
    for (Condition& condition : own) condition.observed_generation = extension.object.generation;
    if (const Condition* found = conditions::Find(own, kAvailable); found != nullptr && !past_installed)
      available = *found;
    json::Object shown = {{"name", json::Text(entry, "name")}};
    if (json::Text(entry, "name") == extension.installed_revision) {
      past_installed = true;
      active.clear();  // Those before it are being archived.
    } else if (!own.empty()) {
      shown["conditions"] = conditions::ToJson(own);
    }
    active.push_back(std::move(shown));
  }
  conditions::Conditions all = extension.stored_conditions;
  for (const auto& [type, condition] :
       {std::pair(kAvailable, available), {kUpgradeAvailable, facts.upgrade}}) {
    if (condition) {
      fresh.push_back(*condition);
    } else {
      std::erase_if(all, [gone = type](const Condition& stored) { return stored.type == gone; });
    }
  }
  for (Condition& condition : fresh) {
    condition.observed_generation = extension.object.generation;
    conditions::Set(all, std::move(condition), now);
  }

  SetNeeded(all, facts.is_needed, extension.object.generation, now);

  json::Value status = json::Object{{"conditions", conditions::ToJson(all)}};
  if (!active.empty()) json::Edit(status)["activeRevisions"] = std::move(active);
  if (extension.installed) {
    json::Object& bundle = json::Edit(status, "install.bundle");
    bundle = {{"name", extension.installed->name}, {"version", extension.installed->version}};
    if (extension.installed->release) bundle["release"] = *extension.installed->release;
  }
  return status;
}

json::Value UninstallingStatus(const Extension& extension, std::string_view what, absl::Time now) {
  conditions::Conditions all = extension.stored_conditions;
  conditions::Set(all,
                  {kProgressing, Truth::kTrue, "Retrying", fmt::format("uninstalling: {}", what),
                   extension.object.generation},
                  now);
  json::Value status = json::At(extension.fields, "status");
  json::Edit(status)["conditions"] = conditions::ToJson(all);
  return status;
}

}  // namespace chandler::controllers
