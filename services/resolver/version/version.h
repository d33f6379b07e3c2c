#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "libs/common/base/status.h"

namespace chandler::version {

using Numbers = std::array<uint64_t, 3>;  // Major, minor, patch.

// A semantic version, and for a bundle its release: the mark of a re-publication of that version.
// It points into the text that it was parsed from, which must outlive it.
struct Version {
  Numbers numbers{};
  std::string_view prerelease;
  std::string_view text;  // As written, less build metadata that became the release.
  std::optional<std::string_view> release;

  // By semver precedence and then by release, of which none and "" are lowest. Build metadata is ignored.
  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }
};

// Strict semver 2.0. The result has no release.
absl::StatusOr<Version> Parse(std::string_view text);

// A bundle's version. Where no `release` is given, build metadata that is a valid release becomes it.
absl::StatusOr<Version> ParseWithRelease(std::string_view text,
                                         std::optional<std::string_view> release = std::nullopt);

// Semver precedence alone, of `version` against the version with these parts.
std::weak_ordering ComparePrecedence(const Version& version, const Numbers& numbers,
                                     std::string_view prerelease);

// Whether `text` is dot-separated identifiers of letters, digits and hyphens. In a prerelease, numbers have
// no leading zeros; a release is a prerelease of at most 20 characters.
bool IsBuild(std::string_view text);
bool IsPrerelease(std::string_view text);
bool IsRelease(std::string_view text);

}  // namespace chandler::version
