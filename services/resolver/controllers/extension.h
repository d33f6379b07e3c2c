#pragma once

#include <optional>
#include <string>

#include "libs/common/conditions/condition.h"
#include "libs/common/json/json.h"
#include "libs/common/kube/object.h"
#include "services/resolver/catalog/package.h"
#include "services/resolver/rollout/revision.h"
#include "services/resolver/select/request.h"

namespace chandler::controllers {

// Which bundle a revision holds, as its annotations record it.
struct BundleIdentity {
  std::string package;
  std::string name;
  std::string version;
  std::optional<std::string> release;
  std::string image;  // As the catalog gave it.

  static BundleIdentity Of(const catalog::Bundle& bundle);
  // Nullopt if the annotations name no bundle.
  static std::optional<BundleIdentity> Of(const TextMap& annotations);

  TextMap Annotations() const;
};

// A ClusterExtension, read from a mirror that holds its spec and status.
struct Extension {
  explicit Extension(const kube::Object& stored);

  std::string_view package() const { return json::Text(fields, "spec.source.catalog.packageName"); }
  std::string_view install_namespace() const { return json::Text(fields, "spec.namespace"); }
  const json::Value& config() const { return json::At(fields, "spec.config.inline"); }
  bool checks_crds() const {
    return json::Text(fields, "spec.install.preflight.crdUpgradeSafety.enforcement") != "None";
  }
  rollout::Owner owner() const;
  rollout::Account account() const;

  select::Request Request(const std::optional<BundleIdentity>& installed) const;

  // Whether its status was written for its present spec.
  bool IsObserved() const;

  kube::Object object;
  json::Value fields;
  conditions::Conditions stored_conditions;
};

// The highest revision that has succeeded and is not archived; null if there is none.
const rollout::Revision* InstalledRevision(const std::vector<rollout::Revision>& revisions);

// That revision's bundle. If somebody has deleted the revisions, it is the one that the status last named,
// so that upgrade edges still count from what is running.
std::optional<BundleIdentity> InstalledBundle(const Extension& extension,
                                              const std::vector<rollout::Revision>& revisions);

}  // namespace chandler::controllers
