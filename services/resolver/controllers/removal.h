#pragma once

#include <string>

#include "libs/common/controller/events.h"
#include "libs/common/controller/pass.h"
#include "services/resolver/rollout/mirrors.h"
#include "services/resolver/rollout/owner.h"

namespace chandler::controllers {

// OLM v1's. It stands in for ours on an extension that was deleted before it was taken over.
inline constexpr char kOlmCacheFinalizer[] = "olm.operatorframework.io/cleanup-unpack-cache";

// An object under deletion that has installed something through one child.
struct Removal {
  const mirror::Mirror& mirror;
  kube::Object& object;
  kube::Ref child;        // Deleting it tears the install down.
  std::string owner_key;  // Of the revisions beneath it.
  rollout::Account account;
  std::string hold;  // Why the teardown must not start yet, or "".
};

// Takes the next step of the uninstall, and in the end removes the finalizer. Returns what it is waiting
// for, if that is worth telling.
absl::StatusOr<std::string> Uninstall(const Removal& removal, const rollout::Mirrors& mirrors,
                                      controller::Events& events, controller::Pass& pass);

}  // namespace chandler::controllers
