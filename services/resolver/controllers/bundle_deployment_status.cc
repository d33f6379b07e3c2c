#include "services/resolver/controllers/bundle_deployment_status.h"

#include "libs/common/controller/pass.h"
#include "services/resolver/controllers/extension_status.h"

namespace chandler::controllers {

using conditions::Truth;

json::Value BundleDeploymentStatus(const kube::Object& object, const json::Value& fields,
                                   const std::optional<Obstacle>& obstacle, const kube::Object* deployment,
                                   absl::Time now) {
  const conditions::Condition progress = ProgressingCondition(obstacle, deployment);
  conditions::Condition valid = {"HasValidBundle", Truth::kTrue, "UnpackSuccessful",
                                 "Successfully unpacked the bundle"};
  conditions::Condition installed = {"Installed", Truth::kFalse, "InstallFailed", progress.message};
  if (progress.reason == "Succeeded") {
    installed = {"Installed", Truth::kTrue, "InstallationSucceeded", "Instantiated the bundle successfully"};
  } else if (progress.reason == "RollingOut") {
    installed = {"Installed", Truth::kUnknown, "InstallationStatusUnknown", progress.message};
  }
  if (obstacle && obstacle->kind == Obstacle::kPending) {
    valid = {"HasValidBundle", Truth::kUnknown, "UnpackPending", obstacle->message};
  } else if (obstacle &&
             !obstacle->needs_retry) {  // Those that are retried lie in the cluster, not the bundle.
    valid = {"HasValidBundle", Truth::kFalse, "UnpackFailed", obstacle->message};
  }
  conditions::Conditions all = conditions::FromJson(json::Items(fields, "status.conditions"));
  for (conditions::Condition condition : {valid, installed}) {
    condition.observed_generation = object.generation;
    conditions::Set(all, std::move(condition), now);
  }
  json::Value status = json::At(fields, "status");
  json::Edit(status)["observedGeneration"] = object.generation;
  json::Edit(status)["conditions"] = conditions::ToJson(all);
  if (installed.status == Truth::kTrue) {
    const json::Value rolled_up = controller::FieldsOf(*deployment);
    json::Edit(status)["activeBundle"] =
        fmt::format("{}-{}", deployment->name, json::Integer(rolled_up, "status.revision"));
  }
  return status;
}

conditions::Condition InstallVerdict(const kube::Object& bundle_deployment) {
  const json::Value fields = controller::FieldsOf(bundle_deployment);
  const auto unknown = [](std::string message) {
    return conditions::Condition{"Installed", Truth::kUnknown, "InstallationStatusUnknown",
                                 std::move(message)};
  };
  if (json::Integer(fields, "status.observedGeneration") != bundle_deployment.generation)
    return unknown("bundledeployment status is unknown");
  const conditions::Conditions all = conditions::FromJson(json::Items(fields, "status.conditions"));
  for (const char* type : {"HasValidBundle", "Installed"}) {
    if (const conditions::Condition* own = conditions::Find(all, type);
        own != nullptr && own->status == Truth::kFalse) {
      return {"Installed", Truth::kFalse, "InstallationFailed",
              "bundledeployment not ready: " + own->message};
    }
  }
  if (!conditions::IsTrue(all, "Installed"))
    return unknown("could not determine the state of BundleDeployment " + bundle_deployment.name);
  return {"Installed", Truth::kTrue, "Success",
          "installed from " + Quote(json::Text(fields, "spec.template.spec.source.image.ref"))};
}

}  // namespace chandler::controllers
