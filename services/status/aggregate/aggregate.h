#pragma once

#include <string>

#include "services/status/aggregate/settings.h"
#include "services/status/aggregate/stored.h"

// Derives a ClusterOperator's four top-level conditions and its version from its reporters' conditions.
namespace chandler::aggregate {

// What the leader knows about its reporters besides their stored conditions.
struct Hearing {
  struct Contact {
    absl::Time time;
    std::string version;  // The release that the reporter runs; empty if it did not say.
    std::vector<RelatedObject> related_objects;
  };

  absl::Time since;         // Silence counts from here at the earliest.
  StringMap<Contact> last;  // By reporter; only reports that are stored count.
};

struct Verdict {
  // Available, Progressing, Degraded and Upgradeable, and the whole lists of versions and related objects.
  Stored status;
  // The first moment at which time alone could change the answer.
  absl::Time recheck = absl::InfiniteFuture();
};

// Without `hearing`, as for a file, nobody is silent and every stored condition is taken as current.
Verdict Aggregate(const Settings& settings, const Stored& stored, absl::Time now,
                  const Hearing* hearing = nullptr);

// How the top-level statuses in `after` differ from those in `before`, for people; empty if they do not.
std::string StatusChanges(const Stored& before, const Stored& after);

}  // namespace chandler::aggregate
