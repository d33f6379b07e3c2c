#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "libs/common/kube/object.h"
#include "services/resolver/rollout/owner.h"

namespace chandler::rollout {

enum class Protection { kPrevent, kIfNoController, kNone };

// A revision that wants an object.
struct Claimant {
  Owner owner;
  int64_t revision = 0;
  std::string claim;                  // As in Revision::Claim.
  StringSet owner_uids;               // Of the revision and all its siblings.
  std::set<int64_t> active_siblings;  // Their numbers.
};

struct Verdict {
  enum Kind {
    kOurs,     // The revision holds it.
    kAdopt,    // The revision may take it over.
    kNewer,    // A later sibling holds it: probe it, but leave it.
    kCollide,  // It is someone else's.
  } kind;
  std::string holder;  // With kCollide.
};

// Judges a live object. `content_hash` is what the revision would stamp it with.
Verdict Judge(const kube::Object& live, const Claimant& claimant, Protection protection,
              std::string_view content_hash);

}  // namespace chandler::rollout
