#include "services/resolver/rollout/revision.h"

#include <ranges>
#include <set>

#include "libs/common/controller/pass.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {

Revision::Revision(const kube::Object& set)
    : object(set),
      fields(controller::FieldsOf(set)),
      owner(Owner::Of(set, kSetKind)),
      number(json::Integer(fields, "spec.revision")),
      archived(json::Text(fields, "spec.lifecycleState") == "Archived"),
      stored_conditions(conditions::FromJson(json::Items(fields, "status.conditions"))) {}

std::string Revision::Claim() const {
  const std::string_view package = Lookup(object.annotations, kPackageAnnotation);
  return package.empty() ? owner.Key() : std::string(package);
}

std::vector<Revision> ToRevisions(const std::vector<kube::ObjectPtr>& sets) {
  std::vector<Revision> revisions;
  revisions.reserve(sets.size());
  for (const kube::ObjectPtr& set : sets) revisions.emplace_back(*set);
  std::ranges::sort(revisions, {},
                    [](const Revision& revision) { return std::tie(revision.number, revision.object.name); });
  return revisions;
}

kube::Ref SecretOfEntry(const json::Value& entry, const std::string& default_namespace) {
  const std::string_view ns = json::Text(entry, "ref.namespace");
  return {kube::kSecretKind, ns.empty() ? default_namespace : std::string(ns),
          std::string(json::Text(entry, "ref.name"))};
}

std::vector<kube::Ref> SecretsReferencedBy(const json::Array& phases, const std::string& default_namespace) {
  std::set<kube::Ref> secrets;
  for (const json::Value& phase : phases) {
    for (const json::Value& entry : json::Items(phase, "objects")) {
      if (json::At(entry, "ref").is_object()) secrets.insert(SecretOfEntry(entry, default_namespace));
    }
  }
  return {secrets.begin(), secrets.end()};
}

absl::StatusOr<std::vector<kube::Ref>> ObjectsOfActive(const std::vector<Revision>& revisions) {
  std::vector<kube::Ref> refs;
  for (const Revision& revision : revisions) {
    if (!revision.active()) continue;
    ASSIGN_OR_RETURN(const Inventory inventory,
                     ReadInventory(Lookup(revision.object.annotations, kInventoryAnnotation)));
    for (const std::vector<kube::Ref>& phase : std::views::reverse(inventory))
      refs.insert(refs.end(), phase.begin(), phase.end());
  }
  return refs;
}

}  // namespace chandler::rollout
