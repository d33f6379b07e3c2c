#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/common/kube/client.h"
#include "services/resolver/controllers/identity.h"

namespace chandler::controllers {

// What OLM v1 recorded for one extension, in Helm releases or in revisions.
struct OlmRecords {
  std::string source;                    // The record of what is installed, or else any other; or "".
  std::optional<BundleIdentity> bundle;  // Nullopt if no install ever succeeded.
  std::string properties;                // Its annotation olm.properties, or "".
  std::vector<json::Value> installed;    // The objects of that bundle.
  std::vector<json::Value> attempted;    // Those of failed or unfinished attempts, each once.
  std::vector<kube::Object> sets;        // The revisions, archived ones too.
  std::vector<std::string> doubts;       // What was passed over, and why.
};

// Reads with Chandler's own rights. A Secret counts only if the extension controls it, and it is in our
// system namespace, in `olm_namespace`, or where OLM v1's service account still has OLM's rights: anyone who
// can write to a namespace could otherwise have any objects applied.
absl::StatusOr<OlmRecords> ReadOlmRecords(kube::Client& client, const kube::Object& extension,
                                          const std::string& system_namespace,
                                          const std::string& olm_namespace);

}  // namespace chandler::controllers
