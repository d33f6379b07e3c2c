#pragma once

#include <optional>

#include "cli/history.h"

// The objects of an extension that may hold users' data.
namespace chandler::cli {

// A CRD, namespace, volume or claim.
struct Belonging {
  kube::Ref ref;
  std::optional<size_t> instances;  // Of a CRD, less those that the bundle itself brought.
  std::string problem;              // Why it could not be read or counted.

  bool is_unused_crd() const { return instances == 0; }
};

// Those that the revisions list, that exist and are not being deleted. With `only_owned`, they must still
// carry the owner's uid. One that the caller may not read is included, with its problem.
absl::StatusOr<std::vector<Belonging>> FindBelongings(kube::Client& client,
                                                      std::span<const rollout::Revision> revisions,
                                                      bool only_owned);

}  // namespace chandler::cli
