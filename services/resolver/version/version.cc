#include "services/resolver/version/version.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "libs/common/base/text.h"

namespace chandler::version {
namespace {

constexpr size_t kMaxReleaseBytes = 20;

std::string_view TakeIdentifier(std::string_view& list) {
  const std::string_view first = list.substr(0, list.find('.'));
  list.remove_prefix(std::min(list.size(), first.size() + 1));
  return first;
}

bool IsNumeric(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

std::optional<uint64_t> StrictNumber(std::string_view text) {
  return text.size() > 1 && text[0] == '0' ? std::nullopt : ParseInteger<uint64_t>(text);
}

// A list that is the start of the other is lower.
std::weak_ordering CompareIdentifiers(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    const std::string_view a = TakeIdentifier(left);
    const std::string_view b = TakeIdentifier(right);
    if (a == b) continue;
    const bool numeric = IsNumeric(a);
    if (numeric != IsNumeric(b)) return numeric ? std::weak_ordering::less : std::weak_ordering::greater;
    return numeric && a.size() != b.size() ? a.size() <=> b.size() : a <=> b;
  }
  return left.size() <=> right.size();
}

absl::Status NotSemver(std::string_view text, std::string_view why) {
  return absl::InvalidArgumentError(fmt::format("{} is not a semantic version: {}", Quote(text), why));
}

}  // namespace

bool IsBuild(std::string_view text) {
  return !text.empty() && !text.starts_with('.') && !text.ends_with('.') &&
         text.find("..") == std::string_view::npos &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.'; });
}

bool IsPrerelease(std::string_view text) {
  if (!IsBuild(text)) return false;
  while (!text.empty()) {
    const std::string_view identifier = TakeIdentifier(text);
    if (IsNumeric(identifier) && !StrictNumber(identifier)) return false;
  }
  return true;
}

bool IsRelease(std::string_view text) { return text.size() <= kMaxReleaseBytes && IsPrerelease(text); }

std::weak_ordering ComparePrecedence(const Version& version, const Numbers& numbers,
                                     std::string_view prerelease) {
  if (const auto order = version.numbers <=> numbers; std::is_neq(order)) return order;
  if (version.prerelease.empty() || prerelease.empty())
    return version.prerelease.empty() <=> prerelease.empty();
  return CompareIdentifiers(version.prerelease, prerelease);
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  const std::weak_ordering order = ComparePrecedence(*this, other.numbers, other.prerelease);
  return std::is_neq(order) ? order : CompareIdentifiers(release.value_or(""), other.release.value_or(""));
}

absl::StatusOr<Version> Parse(std::string_view text) {
  Version version{.text = text};
  std::string_view rest = text;
  if (const size_t plus = rest.find('+'); plus != std::string_view::npos) {
    if (!IsBuild(rest.substr(plus + 1))) return NotSemver(text, "its build metadata is malformed");
    rest = rest.substr(0, plus);
  }
  if (const size_t dash = rest.find('-'); dash != std::string_view::npos) {
    version.prerelease = rest.substr(dash + 1);
    if (!IsPrerelease(version.prerelease)) return NotSemver(text, "its pre-release is malformed");
    rest = rest.substr(0, dash);
  }
  const bool has_three_parts = std::ranges::count(rest, '.') == 2;
  for (uint64_t& number : version.numbers) {
    const std::optional<uint64_t> parsed = StrictNumber(TakeIdentifier(rest));
    if (!has_three_parts || !parsed) {
      return NotSemver(text, "it must start with three numbers without leading zeros, such as 1.2.3");
    }
    number = *parsed;
  }
  return version;
}

absl::StatusOr<Version> ParseWithRelease(std::string_view text, std::optional<std::string_view> release) {
  ASSIGN_OR_RETURN(Version version, Parse(text));
  if (release) {
    if (!release->empty() && !IsRelease(*release)) {
      return absl::InvalidArgumentError(fmt::format(
          "{} is not a release: it must be a valid pre-release of at most {} characters, such as 2 or el9.1",
          Quote(*release), kMaxReleaseBytes));
    }
    version.release = release;
  } else if (const size_t plus = text.find('+');
             plus != std::string_view::npos && IsRelease(text.substr(plus + 1))) {
    version.text = text.substr(0, plus);
    version.release = text.substr(plus + 1);
  }
  return version;
}

}  // namespace chandler::version
