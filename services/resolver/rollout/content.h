#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/common/kube/client.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/ownership.h"
#include "services/resolver/rollout/packing.h"
#include "services/resolver/rollout/revision.h"

namespace chandler::rollout {

struct Item {
  kube::Ref ref;
  Protection protection = Protection::kPrevent;
  std::string hash;    // Of the content and the owner's uid.
  json::Value object;  // As it is to be applied, with its owner's marks. Null once shed.

  // A hash of our managed fields when they were last known to be whole.
  std::optional<size_t> whole_fields;
};

struct Phase {
  std::string name;
  std::string digest;
  std::vector<Item> items;
};

// What a revision holds, read from its spec and its Secrets.
struct Content {
  std::vector<Phase> phases;
  std::map<kube::Ref, std::string> secret_uids;
  bool has_objects = true;

  // Drops the objects and keeps what is needed to tell that nothing has to be done.
  void Shed();
  // Takes the objects back from a later load. FailedPrecondition if they are not the same.
  absl::Status Refill(Content loaded);
  Inventory ToInventory() const;
};

using SecretSource = std::function<std::string(const kube::Ref&)>;

// FailedPrecondition: a Secret is mutable or differs from the digests in the revision's status.
// InvalidArgument: an object or phase is not valid. NotFound: a Secret or key is missing.
// `at_hand` may give a Secret's JSON, which is then not read.
absl::StatusOr<Content> LoadContent(kube::Client& client, const Revision& revision,
                                    const std::string& system_namespace, const SecretSource& at_hand = {});

// What the revision of that number would hold, were it made from `packed`.
absl::StatusOr<Content> ContentOf(const Packed& packed, int64_t number);

}  // namespace chandler::rollout
