#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "services/resolver/version/version.h"

namespace chandler::version {

// The range that a user asks for, such as "^1.2" or ">=1.0, <2 || 3.x": the dialect of Masterminds/semver.
// A pre-release is in a group of terms only if one of them names a pre-release.
class Range {
 public:
  static constexpr size_t kMaxBytes = 512;
  static constexpr size_t kMaxGroups = 32;

  // The empty text is an error.
  static absl::StatusOr<Range> Parse(std::string_view text);

  bool Contains(const Version& version) const;

 private:
  enum class Operator { kEqual, kNotEqual, kGreater, kAtLeast, kLess, kAtMost, kTilde, kCaret };

  struct Term {
    Operator op = Operator::kEqual;
    size_t given = 0;  // How many numbers stand before the first wildcard. The others are 0.
    Numbers numbers{};
    std::string prerelease;
    std::string release;  // Only a full version has one, and only kEqual heeds it.

    bool Holds(const Version& version) const;
  };

  class Parser;

  std::vector<std::vector<Term>> groups_;
};

}  // namespace chandler::version
