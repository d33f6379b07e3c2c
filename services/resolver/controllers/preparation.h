#pragma once

#include <variant>
#include <vector>

#include "services/resolver/bundle/render.h"
#include "services/resolver/controllers/identity.h"
#include "services/resolver/controllers/images.h"
#include "services/resolver/controllers/subject.h"
#include "services/resolver/rollout/packing.h"

namespace chandler::controllers {

inline constexpr char kRenderInputsAnnotation[] = "chandler.dev/render-inputs";
inline constexpr char kBundleDigestAnnotation[] = "chandler.dev/bundle-digest";

// A hash of all that calls for rendering again. Chandler's own version and settings are left out, so that
// upgrading it restarts no operator.
std::string RenderInputs(const Subject& subject, const BundleIdentity& target);

Obstacle BundleObstacle(Obstacle::Kind kind, const BundleIdentity& target, const absl::Status& cause);

struct Preparation {
  const Subject& subject;
  const BundleIdentity& target;
  const PulledBundle& pulled;
  const rollout::Revision* replaced;  // The installed revision, if this starts an upgrade from it.
  bundle::CertificateProvider provider;
  std::string system_namespace;
};

struct Prepared {
  rollout::Packed packed;
  std::vector<std::string> doubts;  // What does not stop the bundle, but its user should know.
};

// Renders a pulled bundle, checks it against the cluster and packs it. It writes nothing but a missing
// namespace that the subject leaves to the bundle.
std::variant<Prepared, Obstacle> Prepare(kube::Client& client, const Preparation& preparation);

}  // namespace chandler::controllers
