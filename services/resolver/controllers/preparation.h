#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "services/resolver/controllers/draft.h"
#include "services/resolver/rollout/mirrors.h"
#include "services/resolver/rollout/packing.h"

namespace chandler::controllers {

// The steps from a chosen bundle to a deployment's template, for a rollout and for its preview alike.
class Preparation {
 public:
  // `held` are the annotations of the template that the subject's deployment has now.
  Preparation(kube::Client& client, const rollout::Mirrors& mirrors, const Subject& subject,
              const BundleIdentity& target, TextMap held, bundle::CertificateProvider provider);

  // A bundle is rendered again from the content that was installed, even if its tag has moved since.
  absl::StatusOr<image::Reference> Image() const;

  // `pulled` is null exactly when the subject goes back to a retained revision.
  std::variant<Draft, Obstacle> Compose(const PulledBundle* pulled) const;

  // Set while the installed operator forbids its upgrade.
  std::optional<Obstacle> Gate() const;

  absl::StatusOr<rollout::Packed> Pack(Draft draft) const;

  struct Prepared {
    rollout::Packed packed;
    std::vector<std::string> doubts;
  };

  // All the steps, up to the first obstacle. It writes nothing but a suggested namespace that is missing.
  std::variant<Prepared, Obstacle> Run(const PulledBundle* pulled) const;

  const std::vector<rollout::Revision>& revisions() const { return revisions_; }

 private:
  bool IsTarget(const TextMap& annotations) const;

  kube::Client& client_;
  const std::string& system_namespace_;
  const Subject& subject_;
  const BundleIdentity& target_;
  const TextMap held_;
  const bundle::CertificateProvider provider_;
  mutable rollout::Actor actor_;  // One for all the steps, so that the account is looked up once.
  const std::vector<rollout::Revision> revisions_;
};

}  // namespace chandler::controllers
