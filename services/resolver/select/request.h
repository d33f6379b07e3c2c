#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/common/selector/selector.h"

namespace chandler::select {

enum class Policy {
  kCatalogProvided,  // An installed bundle stays, or follows one upgrade edge.
  kSelfCertified,    // Edges are ignored.
};

struct Installed {
  std::string name;
  std::string version;
  std::optional<std::string> release;  // Without one, the version's build metadata may stand for it.
};

struct Request {
  std::string package;
  std::string range;                  // Empty admits every version, pre-releases included.
  std::vector<std::string> channels;  // Empty admits every bundle, even one in no channel.

  // The result of Selector::FromJson or Parse as it is; an error becomes the decision's failure.
  absl::StatusOr<selector::Selector> selector = selector::Selector();

  Policy policy = Policy::kCatalogProvided;
  std::optional<Installed> installed;
};

}  // namespace chandler::select
