#include "cli/history.h"

#include <ranges>

#include "services/resolver/controllers/kinds.h"
#include "services/resolver/controllers/steering.h"
#include "services/resolver/rollout/names.h"

namespace chandler::cli {

absl::StatusOr<std::vector<rollout::Revision>> ReadRevisions(kube::Client& client, const std::string& name) {
  const std::string labels = fmt::format("{}={},{}={}", rollout::kOwnerKindLabel,
                                         controllers::kExtensionKind.kind, rollout::kOwnerNameLabel, name);
  ASSIGN_OR_RETURN(const std::vector<json::Value> listed, ReadAll(client, {rollout::kSetKind, "", labels}));
  std::vector<kube::ObjectPtr> sets;
  for (const json::Value& item : listed) {
    ASSIGN_OR_RETURN(kube::Object set,
                     kube::ReadObject(json::Serialize(item), {.fields = {"spec", "status"}}));
    sets.push_back(std::make_shared<kube::Object>(std::move(set)));
  }
  return rollout::ToRevisions(sets);
}

std::vector<Release> HistoryOf(std::span<const rollout::Revision> revisions) {
  std::vector<Release> history;
  bool has_installed = false;
  for (const rollout::Revision& revision : std::views::reverse(revisions)) {
    std::string state = "Abandoned";
    if (revision.succeeded()) {
      state = revision.archived || std::exchange(has_installed, true) ? "Superseded" : "Installed";
    } else if (history.empty() && !revision.archived) {
      const conditions::Condition* progressing =
          conditions::Find(revision.stored_conditions, rollout::kProgressing);
      state = progressing == nullptr ? "RollingOut" : progressing->reason;
    }
    const auto annotation = [&](const char* key) {
      return std::string(Lookup(revision.object.annotations, key));
    };
    history.push_back({revision.number, annotation(rollout::kVersionAnnotation), revision.succeeded(),
                       annotation(controllers::kRolledBackFromAnnotation), std::move(state),
                       annotation(rollout::kBundleNameAnnotation), revision.object.created});
  }
  std::ranges::reverse(history);
  return history;
}

std::string LastGoodVersion(std::span<const Release> history) {
  StringSet left;
  for (const Release& release : std::views::reverse(history)) {
    if (release.succeeded && release.version != history.back().version && !left.contains(release.version))
      return release.version;
    left.insert(release.rolled_back_from);
  }
  return "";
}

}  // namespace chandler::cli
