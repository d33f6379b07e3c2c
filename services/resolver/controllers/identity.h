#pragma once

#include <optional>
#include <string>
#include <vector>

#include "services/resolver/catalog/package.h"
#include "services/resolver/rollout/revision.h"

namespace chandler::controllers {

// Which bundle a revision holds, as its annotations record it.
struct BundleIdentity {
  std::string package;  // Empty for an image that no catalog named.
  std::string name;
  std::string version;
  std::optional<std::string> release;
  std::string image;       // As the catalog gave it.
  std::string properties;  // What the catalog said that it provides and needs: a JSON array of {type, value}.

  static BundleIdentity Of(const catalog::Bundle& bundle);
  // Nullopt if the annotations name no bundle.
  static std::optional<BundleIdentity> Of(const TextMap& annotations);

  TextMap Annotations() const;

  // Equal for one bundle, whatever a catalog says of it later.
  std::string Key() const;
};

// The highest revision that has succeeded and is not archived; null if there is none.
const rollout::Revision* InstalledRevision(const std::vector<rollout::Revision>& revisions);

// The bundle in a ClusterObjectDeployment's template.
std::optional<BundleIdentity> HeldBundle(const kube::Object* deployment);

}  // namespace chandler::controllers
