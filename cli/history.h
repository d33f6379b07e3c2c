#pragma once

#include "cli/cluster.h"
#include "services/resolver/rollout/revision.h"

// An extension's revisions.
namespace chandler::cli {

// Oldest first. `name` is that of an extension that exists.
absl::StatusOr<std::vector<rollout::Revision>> ReadRevisions(kube::Client& client, const std::string& name);

// A revision, as users think of it.
struct Release {
  int64_t number = 0;
  std::string version;
  bool succeeded = false;
  std::string rolled_back_from;
  std::string state;  // "Installed", "Superseded", "Abandoned", or why the newest is not installed yet.
  std::string bundle;
  absl::Time created;
};

std::vector<Release> HistoryOf(std::span<const rollout::Revision> revisions);

// The last version before the newest that succeeded and has not been rolled back since; "" if there is none.
std::string LastGoodVersion(std::span<const Release> history);

}  // namespace chandler::cli
