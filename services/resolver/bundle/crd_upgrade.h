#pragma once

#include <string>
#include <vector>

#include "libs/common/json/json.h"

namespace chandler::bundle {

struct CrdProblem {
  std::string path;     // "^.spec.ports.items.name"; empty for the scope and the stored versions.
  std::string message;  // One line that names the version, the path and the check.

  bool operator==(const CrdProblem&) const = default;
};

// What replacing the CRD `live` by `proposed` could break, in a fixed order; empty if it is safe. The
// stored versions are live's status.storedVersions, or else its storage version. InvalidArgument if
// either is not an apiextensions.k8s.io/v1 CRD, or is beyond the limits in docs/bundles.md.
absl::StatusOr<std::vector<CrdProblem>> FindCrdProblems(const json::Value& live, const json::Value& proposed);

// The same as one error for a condition: FailedPrecondition, naming the CRD, with a line per problem.
absl::Status CheckCrdUpgrade(const json::Value& live, const json::Value& proposed);

}  // namespace chandler::bundle
