#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "libs/common/controller/controller.h"

namespace chandler::controller {

// Installs a service's CRDs where they are absent, and upgrades those that an earlier release or the
// chart installed. It deletes none, and leaves anyone else's untouched unless that is a predecessor's.
class CrdInstaller {
 public:
  // The CRDs that may have come with a program that the service replaces. Such a one becomes the service's,
  // and from then on its manifest goes through `widen` with the live CRD, which stays as it is if that fails.
  struct Predecessor {
    StringSet names;
    std::function<absl::StatusOr<json::Value>(const json::Value& live, json::Value manifest)> widen;
  };

  // `manifests` maps each CRD's name to its YAML, which must outlive the installer.
  CrdInstaller(std::map<std::string, std::string_view> manifests, const mirror::Channel& watcher,
               kube::Client& client, Leader& leader, Predecessor predecessor = {});

  void Start() { controller_.Start(); }

 private:
  absl::StatusOr<Outcome> Reconcile(const std::string& name, Pass& pass) const;

  const std::map<std::string, std::string_view> manifests_;
  const Predecessor predecessor_;
  std::map<std::string, mirror::Mirror>
      mirrors_;  // One for each CRD, since a cluster has hundreds of others.
  Controller controller_;
};

}  // namespace chandler::controller
