#pragma once

#include <string>

#include "libs/common/mirror/mirror.h"
#include "services/resolver/rollout/fresh_secrets.h"

namespace chandler::rollout {

// What the rollout controllers, and the controllers that drive them, know of the cluster. Each is indexed
// by Owner::Key.
struct Mirrors {
  Mirrors(const mirror::Channel& channel, std::string system_ns);

  const mirror::Channel watcher;
  const std::string system_namespace;
  mirror::Mirror deployments;
  mirror::Mirror sets;
  mirror::Mirror secrets;  // Those that hold packed objects; metadata only.
  FreshSecrets fresh_secrets;
};

std::string SetOwnerKey(const kube::Object& set);
std::string DeploymentOwnerKey(const kube::Object& deployment);

}  // namespace chandler::rollout
