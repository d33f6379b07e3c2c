#pragma once

#include <optional>
#include <string>

#include "libs/common/controller/controller.h"
#include "services/resolver/controllers/preparation.h"
#include "services/resolver/controllers/pulls.h"
#include "services/resolver/rollout/mirrors.h"

namespace chandler::controllers {

// Makes a subject's ClusterObjectDeployment hold a given bundle. It pulls and renders only when the bundle
// or the configuration differs from what the deployment records, or when stored content has been lost.
// Thread-safe for different subjects.
class Deployer {
 public:
  struct Result {
    std::optional<Obstacle> obstacle;
    std::optional<kube::Object> deployment;  // The subject's own, as last seen or written.
    // A pull or rollout has just begun, and is worth no status before then.
    absl::Time quiet_until = absl::InfinitePast();

    // How the subject's turn ends once its status is written.
    absl::StatusOr<controller::Outcome> Outcome() const;
  };

  Deployer(rollout::Mirrors& mirrors, Images& images, bundle::CertificateProvider provider,
           controller::Events& events);

  // Has `controller`, whose keys are the names of subjects of `kind`, woken by all that concerns their
  // deployments, for as long as the result is kept. Call it before the controller starts.
  [[nodiscard]] Subscription Serve(const kube::Gvk& kind, controller::Controller& controller);

  // Without a target, it keeps what the deployment holds in order. Fails only on losing a race for an object.
  absl::StatusOr<Result> Deploy(const Subject& subject, std::optional<BundleIdentity> target,
                                controller::Pass& pass);

  // Writes content that needs no rendering to `deployment`, or to a new one.
  absl::Status Install(const Subject& subject, std::optional<kube::Object> deployment, rollout::Packed packed,
                       controller::Pass& pass) const;

  // Cancels the pull for a subject that is going.
  void Forget(const kube::Gvk& kind, const std::string& name) ABSL_LOCKS_EXCLUDED(mutex_);

  // Clears the disk cache of bundles that no deployment holds.
  void CollectBundles();

 private:
  absl::Status Converge(const Subject& subject, const BundleIdentity& target, Result& result,
                        controller::Pass& pass);
  // Replaces `spec_template` with one for `target` and stores its Secrets, or else notes the obstacle.
  absl::Status Renew(const Subject& subject, const BundleIdentity& target, json::Value& spec_template,
                     Result& result, controller::Pass& pass);
  // Until when to wait for the deployment's own word on its present template.
  absl::Time AwaitVerdict(const std::string& key, const kube::Object& deployment, bool is_just_written)
      ABSL_LOCKS_EXCLUDED(mutex_);
  Pulls<PulledBundle>::State Pull(const Subject& subject, const absl::StatusOr<image::Reference>& reference);
  absl::Status StoreSecrets(const Subject& subject, std::vector<json::Value> secrets,
                            controller::Pass& pass) const;
  absl::Status DeleteUnusedSecrets(const Subject& subject, const kube::Object& deployment,
                                   kube::Client& client) const;
  absl::Status Write(const Subject& subject, std::optional<kube::Object>& deployment,
                     json::Value spec_template, controller::Pass& pass) const;

  rollout::Mirrors& mirrors_;
  Images& images_;
  const bundle::CertificateProvider provider_;
  controller::Events& events_;
  mirror::Mirror operator_conditions_;  // Only to hear of changes, so its absence holds nothing back.
  absl::Mutex mutex_;
  StringMap<absl::Time> awaited_ ABSL_GUARDED_BY(mutex_);  // The results of AwaitVerdict, by the owner's key.
  Listeners<const std::string&> pulled_;
  Pulls<PulledBundle> pulls_;  // By the owner's key.
};

}  // namespace chandler::controllers
