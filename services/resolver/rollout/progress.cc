#include "services/resolver/rollout/progress.h"

#include "libs/common/controller/pass.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {
namespace {

using conditions::Condition;
using conditions::Truth;

int64_t DeadlineMinutes(const Revision& revision) {
  return json::Integer(revision.fields, "spec.progressDeadlineMinutes");
}

Condition DeploymentProgressing(const Revision& newest) {
  const Condition* own = conditions::Find(newest.stored_conditions, kProgressing);
  if (own == nullptr)
    return {kProgressing, Truth::kTrue, "NewClusterObjectSetProgressing", "Revision is rolling out."};
  Condition rolled_up = {kProgressing, own->status, own->reason, own->message};
  if (own->reason == "Succeeded") {
    rolled_up.status = Truth::kFalse;
    rolled_up.reason = "NewClusterObjectSetProgressed";
  } else if (own->reason == "RollingOut") {
    rolled_up.reason = "NewClusterObjectSetProgressing";
  } else if (own->reason == "Retrying") {
    rolled_up.reason = own->message.starts_with(kCollisionPrefix) ? "RevisionObjectCollision"
                                                                  : "RevisionPreconditionsNotMet";
  } else if (own->reason == "Blocked") {
    rolled_up.reason = "RevisionInvalidSpecification";
  }
  return rolled_up;
}

}  // namespace

absl::Time DeadlineOf(const Revision& revision) {
  if (DeadlineMinutes(revision) == 0 || revision.succeeded() || !revision.active())
    return absl::InfiniteFuture();
  return revision.object.created + absl::Minutes(DeadlineMinutes(revision));
}

conditions::Conditions RevisionConditions(const Revision& revision, const Progress& progress,
                                          absl::Time now) {
  conditions::Conditions result = revision.stored_conditions;
  const auto set = [&](const char* type, Truth status, std::string reason, std::string message) {
    conditions::Set(result, {type, status, std::move(reason), std::move(message), revision.object.generation},
                    now);
  };
  const auto set_unfinished = [&](std::string reason, std::string message) {
    if (now < DeadlineOf(revision))
      return set(kProgressing, Truth::kTrue, std::move(reason), std::move(message));
    set(kProgressing, Truth::kFalse, "ProgressDeadlineExceeded",
        fmt::format("Revision has not rolled out for {} minute(s). Last status: {}",
                    DeadlineMinutes(revision), message));
  };
  std::string version(Lookup(revision.object.annotations, kVersionAnnotation));
  if (version.empty()) version = std::to_string(revision.number);

  switch (progress.state) {
    case Progress::kReady:
      set(kProgressing, Truth::kTrue, "Succeeded", fmt::format("Revision {} has rolled out.", version));
      set(kAvailable, Truth::kTrue, "ProbesSucceeded", "Objects are available and pass all probes.");
      set(kSucceeded, Truth::kTrue, "Succeeded", "Revision succeeded rolling out.");
      break;
    case Progress::kProbeFailing:
      set_unfinished("RollingOut", fmt::format("Revision {} is rolling out.", version));
      set(kAvailable, Truth::kFalse, "ProbeFailure", progress.message);
      break;
    case Progress::kRetrying:
      set_unfinished("Retrying", progress.message);
      if (conditions::Find(result, kAvailable) != nullptr)
        set(kAvailable, Truth::kUnknown, "Reconciling", progress.message);
      break;
    case Progress::kBlocked:
      set(kProgressing, Truth::kFalse, "Blocked", progress.message);
      break;
    case Progress::kArchived: {
      const std::string message =
          "revision is archived" + (progress.message.empty() ? "" : "; " + progress.message);
      set(kProgressing, Truth::kFalse, "Archived", message);
      set(kAvailable, Truth::kUnknown, "Archived", message);
      break;
    }
    case Progress::kUnknown:
      break;
  }
  return result;
}

json::Value DeploymentStatus(const kube::Object& deployment, const std::vector<Revision>& revisions,
                             const Revision& newest, absl::Time now) {
  const json::Value stored = controller::FieldsOf(deployment, "status");
  Condition available = {kAvailable, Truth::kFalse, "NoActiveRevision", "No revision is active."};
  json::Array active;
  for (const Revision& revision : revisions) {
    if (!revision.active()) continue;
    conditions::Conditions shown = revision.stored_conditions;
    std::erase_if(shown, [](const Condition& condition) { return condition.type == kSucceeded; });
    active.push_back(json::Object{{"name", revision.object.name}, {"conditions", conditions::ToJson(shown)}});
    if (available.status == Truth::kTrue) continue;
    const Condition* own = conditions::Find(shown, kAvailable);
    const bool is_ready = conditions::IsTrue(shown, kAvailable);
    available = {kAvailable, is_ready ? Truth::kTrue : Truth::kFalse, is_ready ? "Available" : "Unavailable",
                 own == nullptr ? "No revision is ready." : own->message};
  }
  conditions::Conditions result = conditions::FromJson(json::Items(stored, "conditions"));
  for (Condition condition : {DeploymentProgressing(newest), available}) {
    condition.observed_generation = deployment.generation;
    conditions::Set(result, std::move(condition), now);
  }
  return json::Object{{"observedGeneration", deployment.generation},
                      {"revision", std::max(json::Integer(stored, "revision"), revisions.back().number)},
                      {"conditions", conditions::ToJson(result)},
                      {"activeRevisions", std::move(active)}};
}

}  // namespace chandler::rollout
