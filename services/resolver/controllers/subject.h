#pragma once

#include <string>

#include "libs/common/controller/events.h"
#include "libs/common/json/json.h"
#include "libs/common/mirror/mirror.h"
#include "services/resolver/rollout/revision.h"

namespace chandler::controllers {

inline constexpr char kUninstallFinalizer[] = "chandler.dev/uninstall";

// An object for which a bundle is deployed, a ClusterExtension or a BundleDeployment, and how it wants that.
struct Subject {
  const mirror::Mirror& mirror;
  kube::Object& object;  // Kept up to date as it is written.
  std::string deployment_name;
  std::string package;  // Empty if it asks for an image.
  std::string
      install_namespace;  // If empty, the one that the bundle suggests, which is made if it is missing.
  json::Value config;
  rollout::Account account;
  bool checks_crds = true;
  int64_t deadline_minutes = 0;
  bool is_plain = false;  // The image holds plain manifests rather than a registry+v1 bundle.

  // While it rolls back, nothing is rendered for a new configuration. Without a revision to go back to, the
  // deployment stays as it is.
  bool rolls_back = false;
  const rollout::Revision* retained = nullptr;

  rollout::Owner owner() const { return {mirror.gvk().kind, object.name, object.uid}; }

  controller::Event Event(std::string reason, std::string note, bool is_warning = false) const {
    return {mirror.RefOf(object), object.uid, std::move(reason), std::move(note), is_warning};
  }
};

// Why a subject's deployment does not hold what the subject asks for.
struct Obstacle {
  enum Kind { kRetrying, kPending, kNoAccount, kBlocked, kInvalidConfiguration } kind;
  std::string message;
  bool needs_retry = false;  // It may end without an event.
};

}  // namespace chandler::controllers
