#include "services/resolver/rollout/mirrors.h"

#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/owner.h"

namespace chandler::rollout {

std::string SetOwnerKey(const kube::Object& set) { return Owner::Of(set, kSetKind).Key(); }

std::string DeploymentOwnerKey(const kube::Object& deployment) {
  return Owner::Of(deployment, kDeploymentKind).Key();
}

Mirrors::Mirrors(const mirror::Channel& channel, std::string system_ns)
    : watcher(channel),
      system_namespace(std::move(system_ns)),
      deployments(channel, {kDeploymentKind}, {.fields = {"spec", "status"}}, DeploymentOwnerKey),
      sets(channel, {kSetKind}, {.fields = {"spec", "status"}}, SetOwnerKey),
      secrets(
          channel,
          {kube::kSecretKind, system_namespace, kOwnerUidLabel, "type=olm.operatorframework.io/object-data"},
          {}, LabelledOwnerKey) {}

}  // namespace chandler::rollout
