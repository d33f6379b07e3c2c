#pragma once

#include <string>
#include <vector>

#include "libs/common/conditions/condition.h"
#include "libs/common/json/json.h"
#include "libs/common/kube/object.h"
#include "services/resolver/rollout/owner.h"

namespace chandler::rollout {

// A ClusterObjectSet, read from a mirror that holds its spec and status.
struct Revision {
  explicit Revision(const kube::Object& set);

  bool succeeded() const { return conditions::IsTrue(stored_conditions, "Succeeded"); }
  bool active() const { return !archived && !object.deleted; }
  const json::Array& phases() const { return json::Items(fields, "spec.phases"); }

  // Who may take back what this revision leaves behind: its package, or else its owner.
  std::string Claim() const;

  kube::Object object;
  json::Value fields;
  Owner owner;
  int64_t number;
  bool archived;
  conditions::Conditions stored_conditions;
};

// Lowest number first.
std::vector<Revision> ToRevisions(const std::vector<kube::ObjectPtr>& sets);

// What the active ones list, each revision's last phase first. An object may appear more than once.
absl::StatusOr<std::vector<kube::Ref>> ObjectsOfActive(const std::vector<Revision>& revisions);

// The Secrets that `phases` refer to, each once. `default_namespace` stands in where a reference has none.
std::vector<kube::Ref> SecretsReferencedBy(const json::Array& phases, const std::string& default_namespace);
kube::Ref SecretOfEntry(const json::Value& entry, const std::string& default_namespace);

}  // namespace chandler::rollout
