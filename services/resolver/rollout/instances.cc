#include "services/resolver/rollout/instances.h"

namespace chandler::rollout {

absl::StatusOr<Instances> FindInstances(Actor& actor, const json::Value& crd,
                                        const std::string& label_selector) {
  Instances instances = {.gvk = {std::string(json::Text(crd, "spec.group")), "",
                                 std::string(json::Text(crd, "spec.names.kind"))}};
  // The storage version is best, since it needs no conversion webhook.
  for (const json::Value& version : json::Items(crd, "spec.versions")) {
    if (json::Flag(version, "served") && (instances.gvk.version.empty() || json::Flag(version, "storage"))) {
      instances.gvk.version = json::Text(version, "name");
    }
  }
  if (instances.gvk.version.empty()) return absl::FailedPreconditionError("it serves no version");
  ASSIGN_OR_RETURN(const kube::Resource resource, actor.Discover(instances.gvk));
  if (resource.plural != json::Text(crd, "spec.names.plural"))
    return absl::FailedPreconditionError("another CRD serves its kind");

  kube::Call call = kube::List({.gvk = instances.gvk, .label_selector = label_selector}, true);
  call.query["limit"] = "500";
  while (true) {
    ASSIGN_OR_RETURN(const json::Value page, actor.ReadJson(call));
    for (const json::Value& item : json::Items(page, "items")) {
      ASSIGN_OR_RETURN(instances.first.emplace_back(), kube::ReadObject(json::Serialize(item)));
    }

    if (!instances.first.empty() || json::Text(page, "metadata.continue").empty()) return instances;
    call.query["continue"] = json::Text(page, "metadata.continue");  // A page may be empty.
  }
}

}  // namespace chandler::rollout
