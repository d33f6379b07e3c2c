#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "libs/common/conditions/condition.h"
#include "libs/common/kube/object.h"

namespace chandler::status {

// The installed operators that stand in the way of one cluster version's next minor upgrade. No other is
// kept, so a change to one that does not block costs the same however many are installed. For one thread.
class Blockers {
 public:
  explicit Blockers(std::string cluster_version) : cluster_version_(std::move(cluster_version)) {}

  const std::string& cluster_version() const { return cluster_version_; }

  // `name` is "NAMESPACE/NAME". The CSV needs status.reason, and is null if it has gone.
  void PutCsv(const std::string& name, const kube::ObjectPtr& csv);

  // `revisions` are all the extension's ClusterObjectSets, with spec.revision and spec.lifecycleState.
  void PutExtension(const std::string& name, std::span<const kube::ObjectPtr> revisions);

  // As aggregate::CheckCompatibility gives it for all that has been put.
  const conditions::Condition& Finding();

 private:
  using ByName = std::map<std::string, kube::ObjectPtr>;

  void Keep(ByName& blockers, const std::string& name, const kube::ObjectPtr& blocker);

  const std::string cluster_version_;
  ByName csvs_;
  ByName revisions_;
  std::optional<conditions::Condition> finding_;  // Until either of those changes.
};

}  // namespace chandler::status
