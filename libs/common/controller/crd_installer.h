#pragma once

#include <map>
#include <string>
#include <string_view>

#include "libs/common/controller/controller.h"

namespace chandler::controller {

// Installs a service's CRDs where they are absent, and upgrades those that an earlier release or the
// chart installed. It leaves anyone else's untouched, and deletes none.
class CrdInstaller {
 public:
  // `manifests` maps each CRD's name to its YAML, which must outlive the installer.
  CrdInstaller(std::map<std::string, std::string_view> manifests, const mirror::Channel& watcher,
               kube::Client& client, Leader& leader);

  void Start() { controller_.Start(); }

 private:
  absl::StatusOr<Outcome> Reconcile(const std::string& name, Pass& pass) const;

  const std::map<std::string, std::string_view> manifests_;
  std::map<std::string, mirror::Mirror>
      mirrors_;  // One for each CRD, since a cluster has hundreds of others.
  Controller controller_;
};

}  // namespace chandler::controller
