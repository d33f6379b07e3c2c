#pragma once

#include <optional>
#include <string>

#include "libs/common/controller/controller.h"
#include "libs/common/controller/events.h"
#include "services/resolver/bundle/render.h"
#include "services/resolver/controllers/extension_status.h"
#include "services/resolver/controllers/images.h"
#include "services/resolver/controllers/pulls.h"
#include "services/resolver/rollout/mirrors.h"

namespace chandler::controllers {

inline constexpr char kUninstallFinalizer[] = "chandler.dev/uninstall";

// Makes an extension's ClusterObjectDeployment hold a given bundle. It pulls and renders only when the
// bundle or the configuration differs from what the deployment records, or when stored
// content has been lost. Thread-safe for different extensions.
class Deployer {
 public:
  struct Result {
    std::optional<Obstacle> obstacle;
    bool needs_retry = false;  // The obstacle may end without an event.
    absl::Time pulling_since;  // With Obstacle::kPulling.
  };

  // `wake` hears when an extension's pull has a result.
  Deployer(const mirror::Mirror& extensions, rollout::Mirrors& mirrors, Images& images,
           bundle::CertificateProvider provider, controller::Events& events,
           std::function<void(const std::string&)> wake);

  // Updates `extension` and `deployment` with what it writes. An error is a write that is worth repeating.
  absl::StatusOr<Result> Deploy(Extension& extension, std::optional<kube::Object>& deployment,
                                const BundleIdentity& target, controller::Pass& pass);

  // For when the deployment holds what the extension wants: removes Secrets that were packed for a
  // template that was never written.
  absl::Status DeleteUnusedSecrets(const Extension& extension, const kube::Object& deployment,
                                   kube::Client& client) const;

  void Forget(const std::string& extension_name) { pulls_.Forget(extension_name); }
  void Stop() { pulls_.Stop(); }

  // Clears the disk cache of bundles that no deployment holds.
  void CollectBundles();

 private:
  // Fills `spec_template` with a new one and stores its Secrets, unless the result has an obstacle.
  absl::StatusOr<Result> Prepare(const Extension& extension, const BundleIdentity& target,
                                 json::Value& spec_template, controller::Pass& pass);
  Pulls<PulledBundle>::State Pull(const Extension& extension, const BundleIdentity& target,
                                  const json::Value& stored_template);
  absl::Status StoreSecrets(const Extension& extension, std::vector<json::Value> secrets,
                            controller::Pass& pass) const;

  absl::Status Write(const Extension& extension, std::optional<kube::Object>& deployment,
                     json::Value spec_template, controller::Pass& pass) const;

  const mirror::Mirror& extensions_;
  rollout::Mirrors& mirrors_;
  Images& images_;
  const bundle::CertificateProvider provider_;
  controller::Events& events_;
  Pulls<PulledBundle> pulls_;
};

}  // namespace chandler::controllers
