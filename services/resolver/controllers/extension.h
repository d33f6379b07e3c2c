#pragma once

#include <optional>
#include <string>

#include "libs/common/conditions/condition.h"
#include "services/resolver/controllers/planner.h"
#include "services/resolver/controllers/steering.h"
#include "services/resolver/controllers/subject.h"
#include "services/resolver/rollout/mirrors.h"

namespace chandler::controllers {

// A ClusterExtension, read from a mirror that holds its spec and status.
struct Extension {
  Extension(const kube::Object& stored, const rollout::Mirrors& mirrors);

  std::string_view package() const { return json::Text(fields, "spec.source.catalog.packageName"); }
  std::string OwnerKey() const;

  // Anything but Automatic counts, so that a slip in the annotation lets no upgrade through.
  bool NeedsApproval() const;

  // The bundle to deploy under `plan`; nullopt keeps what the deployment holds.
  std::optional<BundleIdentity> Target(const solve::Plan& plan) const;

  // Set if it asks for a rollback that cannot be had.
  std::optional<Obstacle> RollbackRefusal(const solve::Plan& plan) const;

  // `plan` is given for a rollout, and null otherwise.
  Subject AsSubject(const mirror::Mirror& extensions, const solve::Plan* plan = nullptr);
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

  // What chandler.dev/rollback-to asks for, or "". If no revision has it, the refusal says so.
  std::string rollback_version;
  std::optional<rollout::Revision> retained;
  std::string rollback_refusal;
};

}  // namespace chandler::controllers
