#pragma once

#include <vector>

#include "services/resolver/controllers/olm_records.h"
#include "services/resolver/controllers/subject.h"

namespace chandler::controllers {

struct InheritedObjects {
  std::vector<json::Value> objects;  // For a revision under which they go on running as they are.
  bool is_half_upgraded = false;     // A Deployment runs what an unfinished upgrade gave it.
};

// Takes from OLM v1 the live objects that it installed for `subject`, as the subject's account. An object
// that is someone else's stays untouched. Repeating it gives the same objects, and writes nothing.
absl::StatusOr<InheritedObjects> InheritObjects(kube::Client& client, const Subject& subject,
                                                const OlmRecords& records);

}  // namespace chandler::controllers
