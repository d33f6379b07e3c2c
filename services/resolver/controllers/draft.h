#pragma once

#include <string>
#include <variant>
#include <vector>

#include "services/resolver/bundle/render.h"
#include "services/resolver/controllers/identity.h"
#include "services/resolver/controllers/images.h"
#include "services/resolver/controllers/subject.h"
#include "services/resolver/rollout/actor.h"

namespace chandler::controllers {

inline constexpr char kRenderInputsAnnotation[] = "chandler.dev/render-inputs";
inline constexpr char kBundleDigestAnnotation[] = "chandler.dev/bundle-digest";

// What a revision would hold, before the cluster is asked whether it can take it.
struct Draft {
  std::vector<json::Value> objects;
  TextMap annotations;                      // The revision's.
  const bundle::Bundle* content = nullptr;  // Null for plain manifests and for retained content.
  std::string suggested_namespace;          // To be made if it is missing; empty if the subject names one.
  bool has_live_crds = false;               // Its CRDs are as the cluster has them, and need no check.
  std::vector<std::string> doubts;          // What does not stop the bundle, but its user should know.
};

// A hash of all that calls for rendering again. Chandler's own version and settings are left out, so that
// upgrading it restarts no operator.
std::string RenderInputs(const Subject& subject, const BundleIdentity& target);

// Whether a template or revision with these annotations is what the subject asks for.
bool IsCurrent(const Subject& subject, const BundleIdentity& target, const TextMap& annotations);

Obstacle BundleObstacle(Obstacle::Kind kind, const BundleIdentity& target, const absl::Status& cause);

// Renders a pulled bundle, with its OperatorCondition. The draft points into `pulled`.
std::variant<Draft, Obstacle> DraftBundle(rollout::Actor& actor, const Subject& subject,
                                          const BundleIdentity& target, const PulledBundle& pulled,
                                          bundle::CertificateProvider provider);

}  // namespace chandler::controllers
