#include "cli/belongings.h"

#include <set>

#include <fmt/ranges.h>

#include "libs/common/kube/list_watch.h"
#include "services/resolver/rollout/instances.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"

namespace chandler::cli {
namespace {

bool NamesCrd(const kube::Ref& ref) { return ref.gvk.Is(kube::kCrdKind.group, kube::kCrdKind.kind); }

absl::StatusOr<std::set<kube::Ref>> DataListedBy(std::span<const rollout::Revision> revisions) {
  std::set<kube::Ref> refs;
  for (const rollout::Revision& revision : revisions) {
    const auto inventory =
        rollout::ReadInventory(Lookup(revision.object.annotations, rollout::kInventoryAnnotation));
    RETURN_IF_ERROR(Prefixed(revision.object.name, inventory.status()));
    for (const std::vector<kube::Ref>& phase : *inventory) {
      std::ranges::copy_if(phase, std::inserter(refs, refs.end()), [](const kube::Ref& ref) {
        return NamesCrd(ref) || ref.gvk.Is("", "Namespace") || ref.gvk.Is("", "PersistentVolume") ||
               ref.gvk.Is("", "PersistentVolumeClaim");
      });
    }
  }
  return refs;
}

absl::StatusOr<size_t> CountInstances(kube::Client& client, const json::Value& crd,
                                      const std::string& labels) {
  rollout::Actor caller(client, {});
  ASSIGN_OR_RETURN(const rollout::Instances found, rollout::FindInstances(caller, crd, labels));
  size_t count = 0;
  if (found.first.empty()) return count;
  RETURN_IF_ERROR(
      kube::ListAll(client, {found.gvk, "", labels}, /*metadata_only=*/true, [&](std::string_view) {
        ++count;
        return absl::OkStatus();
      }));
  return count;
}

}  // namespace

absl::StatusOr<std::vector<Belonging>> FindBelongings(kube::Client& client,
                                                      std::span<const rollout::Revision> revisions,
                                                      bool only_owned) {
  ASSIGN_OR_RETURN(const std::set<kube::Ref> refs, DataListedBy(revisions));
  std::set<std::string, std::less<>> uids;
  for (const rollout::Revision& revision : revisions) uids.insert(revision.owner.uid);
  const std::string users_own = fmt::format("{} notin ({})", rollout::kOwnerUidLabel, fmt::join(uids, ","));
  std::vector<Belonging> belongings;
  for (const kube::Ref& ref : refs) {
    const absl::StatusOr<json::Value> live = client.ReadJson(kube::Get(ref));
    if (kube::IsGone(live.status())) continue;
    if (!live.ok()) {
      belongings.push_back({.ref = ref, .problem = std::string(Message(live.status()))});
      continue;
    }

    if (kube::IsBeingDeleted(*live) ||
        (only_owned && !uids.contains(kube::LabelOf(*live, rollout::kOwnerUidLabel)))) {
      continue;
    }
    Belonging& belonging = belongings.emplace_back(Belonging{ref});
    if (!NamesCrd(ref)) continue;
    const absl::StatusOr<size_t> count = CountInstances(client, *live, users_own);
    if (count.ok()) belonging.instances = *count;
    belonging.problem = Message(count.status());
  }
  return belongings;
}

}  // namespace chandler::cli
