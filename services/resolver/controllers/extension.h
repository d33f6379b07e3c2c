#pragma once

#include <optional>
#include <string>

#include "libs/common/conditions/condition.h"
#include "services/resolver/controllers/planner.h"
#include "services/resolver/controllers/subject.h"
#include "services/resolver/rollout/mirrors.h"

namespace chandler::controllers {

inline constexpr char kDependenciesAnnotation[] = "chandler.dev/dependencies";

// A ClusterExtension, read from a mirror that holds its spec and status.
struct Extension {
  Extension(const kube::Object& stored, const rollout::Mirrors& mirrors);

  std::string_view package() const { return json::Text(fields, "spec.source.catalog.packageName"); }
  std::string OwnerKey() const;

  Subject AsSubject(const mirror::Mirror& extensions);
  Participant AsParticipant() const;

  // What requests one of its dependencies: the same namespace, account and catalogs.
  json::Value Addition(const std::string& added_package, const std::string& channel) const;

  kube::Object object;
  json::Value fields;
  conditions::Conditions stored_conditions;

  // The installed revision's. If somebody has deleted the revisions, it is the one that the status last
  // named, so that upgrade edges still count from what is running.
  std::optional<BundleIdentity> installed;
  std::string installed_revision;  // Its name, or "".
  std::optional<BundleIdentity> held;
};

}  // namespace chandler::controllers
