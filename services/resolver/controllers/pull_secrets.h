#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libs/common/controller/controller.h"
#include "libs/common/controller/events.h"
#include "services/resolver/controllers/images.h"

namespace chandler::controllers {

// Runs on every replica. Gives `images` the logins of the global pull Secret and then those of the
// ServiceAccount's imagePullSecrets, and again whenever one of them changes.
class PullSecrets {
 public:
  struct Sources {
    std::optional<kube::Ref> global;
    std::string ns;  // Of the ServiceAccount.
    std::string service_account;
  };

  // Reads "NAMESPACE/NAME". Nullopt for "".
  static absl::StatusOr<std::optional<kube::Ref>> ParseSecretName(std::string_view text);

  PullSecrets(Sources sources, mirror::Channel watcher, Images& images, kube::Client& client,
              controller::Events& events);
  ~PullSecrets();

  controller::Controller& runtime() { return controller_; }

 private:
  // The watcher tells when a Secret changes, but never what it holds.
  struct Followed {
    Followed(const mirror::Channel& watcher, const kube::Ref& ref, const std::function<void()>& wake);

    mirror::Mirror metadata;
    std::array<Subscription, 2> subscriptions;
    std::optional<std::string> version;   // The one that was read; empty if there was no Secret.
    std::optional<std::string> document;  // Unset if the Secret is missing or unusable.
    bool is_skipped = false;
  };

  absl::StatusOr<controller::Outcome> Reconcile(const std::string& key, controller::Pass& pass)
      ABSL_LOCKS_EXCLUDED(mutex_);
  std::vector<kube::Ref> Wanted() const;
  absl::Status Refresh(const kube::Ref& ref, Followed& secret, kube::Client& client);

  const Sources sources_;
  const mirror::Channel watcher_;
  Images& images_;
  controller::Events& events_;
  mirror::Mirror account_;
  std::optional<std::vector<image::CredentialDocument>> given_;
  absl::Mutex mutex_;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::map<kube::Ref, Followed> secrets_ ABSL_GUARDED_BY(mutex_);
  controller::Controller controller_;
};

}  // namespace chandler::controllers
