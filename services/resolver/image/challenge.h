#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/base/text.h"

namespace chandler::image {

struct Challenge {
  std::string scheme;  // In lower case, as are the names of the parameters.
  TextMap parameters;

  bool operator==(const Challenge&) const = default;
};

// The challenges of a WWW-Authenticate header, up to its first fault.
std::vector<Challenge> ParseChallenges(std::string_view header);

}  // namespace chandler::image
