#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "services/resolver/version/version.h"

namespace chandler::version {

// A range that a catalog's author wrote, in a `skipRange` or a dependency, such as ">=1.0.0 <1.2.0": the
// dialect of blang/semver. Its oddities are kept, because published upgrade edges rest on them. Pre-releases
// get no special treatment, and releases are ignored.
class CatalogRange {
 public:
  // Contains nothing.
  CatalogRange() = default;

  static absl::StatusOr<CatalogRange> Parse(std::string_view text);

  bool Contains(const Version& version) const;

 private:
  struct Bound {
    Numbers numbers;
    std::string prerelease;
    uint8_t accepted;  // A set of the outcomes below, equal and above.
    bool ends_group = false;
  };

  absl::Status AddToken(std::string_view token);
  absl::Status AddWildcard(uint8_t accepted, std::string_view operand);
  void Add(uint8_t accepted, const Version& version);

  std::vector<Bound> bounds_;
};

}  // namespace chandler::version
