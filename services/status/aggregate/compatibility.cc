#include "services/status/aggregate/compatibility.h"

#include <set>

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "libs/common/json/json.h"
#include "services/status/aggregate/reasons.h"

namespace chandler::aggregate {
namespace {

constexpr std::string_view kMaxVersionProperty = "olm.maxOpenShiftVersion";

struct Release {
  uint32_t major = 0;
  uint32_t minor = 0;

  auto operator<=>(const Release&) const = default;
};

// `form` captures the major and, perhaps, the minor version.
std::optional<Release> ParseRelease(std::string_view text, const RE2& form) {
  Release release;
  std::string minor;
  if (!RE2::FullMatch(Trim(text), form, &release.major, &minor)) return std::nullopt;
  release.minor = ParseInteger<uint32_t>(minor).value_or(0);
  return release;
}

// Puts the numbers of a valid JSON text in quotes, since 4.10 and 4.1 differ only as text.
std::string WithQuotedNumbers(std::string_view text) {
  std::string out;
  bool in_string = false;
  for (size_t i = 0; i < text.size();) {
    const bool is_number = !in_string && (text[i] == '-' || (text[i] >= '0' && text[i] <= '9'));
    size_t length = text[i] == '\\' ? 2 : 1;
    if (is_number) length = std::min(text.find_first_not_of("+-.0123456789eE", i), text.size()) - i;
    if (text[i] == '"') in_string = !in_string;
    if (is_number) out += '"';
    out += text.substr(i, length);
    if (is_number) out += '"';
    i += length;
  }
  return out;
}

// `path` leads to the list of properties. Nullopt means that there is no limit.
absl::StatusOr<std::optional<Release>> LastSupported(std::string_view properties, std::string_view path) {
  if (properties.empty()) return std::nullopt;
  RETURN_IF_ERROR(json::Parse(properties));
  ASSIGN_OR_RETURN(const json::Value root, json::Parse(WithQuotedNumbers(properties)));
  const json::Value& list = json::At(root, path);
  if (!list.is_array() && !(list.is_null() && !root.is_array())) {
    return absl::InvalidArgumentError("expected a list of properties");
  }
  static const RE2 form(R"(v?(\d{1,9})(?:\.(\d{1,9})(?:\.0(?:\+[0-9A-Za-z.-]+)?)?)?)");
  std::optional<Release> last;
  for (const json::Value& property : json::Items(list)) {
    if (json::Text(property, "type") != kMaxVersionProperty) continue;
    if (last)
      return absl::InvalidArgumentError(fmt::format("{} is given more than once", kMaxVersionProperty));
    const std::string_view value = json::Text(property, "value");
    last = ParseRelease(value, form);
    if (!last) {
      return absl::InvalidArgumentError(
          fmt::format("{} {} is not MAJOR.MINOR", kMaxVersionProperty, Quote(CutAtCharacter(value, 64))));
    }
  }
  return last;
}

conditions::Condition Incompatible(std::string reason, std::string message) {
  conditions::Condition condition = Compatible();
  condition.status = conditions::Truth::kFalse;
  condition.reason = std::move(reason);
  condition.message = std::move(message);
  return condition;
}

// Empty if none blocks.
std::string BlockingCsvs(Release current, std::span<const InstalledCsv> csvs) {
  std::set<std::string> invalid;
  std::set<std::string> too_old;
  for (const InstalledCsv& csv : csvs) {
    const absl::StatusOr<std::optional<Release>> last = LastSupported(csv.properties, "properties");
    if (!last.ok()) {
      invalid.insert(
          fmt::format("\n- {} has invalid {} properties: {}", csv.name, kMaxVersionProperty, last.status()));
    } else if (const std::optional<Release>& limit = *last; limit && *limit <= current) {
      too_old.insert(fmt::format("\n- maximum supported OCP version for {} is {}.{}", csv.name, limit->major,
                                 limit->minor));
    }
  }
  if (invalid.empty() && too_old.empty()) return "";
  return fmt::format("ClusterServiceVersions blocking minor version upgrades to {}.{}{}:{}{}", current.major,
                     current.minor + 1, current == Release{4, 22} ? " or major version upgrades to 5.0" : "",
                     fmt::join(invalid, ""), fmt::join(too_old, ""));
}

}  // namespace

conditions::Condition Compatible() {
  return {.type = fmt::format("{}{}", kInstalledOperators, kUpgradeable),
          .status = conditions::Truth::kTrue,
          .reason = std::string(NameOf(Reason::kAsExpected))};
}

conditions::Condition CheckCompatibility(std::string_view cluster_version, std::span<const InstalledCsv> csvs,
                                         std::span<const InstalledExtension> extensions) {
  static const RE2 form(R"(v?(\d{1,9})\.(\d{1,9})(?:[.+-].*)?)");
  const std::optional<Release> parsed = ParseRelease(cluster_version, form);
  if (!parsed) {
    return Incompatible(
        "ErrorCheckingOperatorCompatibility",
        "Encountered errors while checking compatibility with the next minor version of OpenShift: "
        "ClusterVersion gives the version " +
            Quote(CutAtCharacter(cluster_version, 64)));
  }
  const Release current = *parsed == Release{4, 23} ? Release{5, 0} : *parsed;  // Two names of one release.

  std::set<std::string> too_old;
  std::set<std::string> errors;
  for (const InstalledExtension& extension : extensions) {
    const absl::StatusOr<std::optional<Release>> last = LastSupported(extension.properties, "");
    const std::string item =
        fmt::format("bundle {} for ClusterExtension {}", Quote(extension.bundle), Quote(extension.name));
    if (!last.ok()) {
      errors.insert(fmt::format("{}: {}", item, last.status()));
    } else if (const std::optional<Release>& limit = *last; limit && *limit <= current) {
      too_old.insert(item);
    }
  }

  std::string message = BlockingCsvs(current, csvs);
  if (!too_old.empty()) {
    message += fmt::format(
        "{}Found ClusterExtensions that require upgrades prior to upgrading cluster to version {}.{}: {}.",
        message.empty() ? "" : "\n", current.major, current.minor + 1, fmt::join(too_old, ","));
  }
  const std::string trouble = fmt::to_string(fmt::join(errors, "\n"));
  if (message.empty())
    return errors.empty() ? Compatible() : Incompatible("FailureGettingExtensionMetadata", trouble);
  if (!errors.empty()) {
    message +=
        "\n Additionally the following errors were encountered while getting extension metadata: " + trouble;
  }
  return Incompatible("IncompatibleOperatorsInstalled", std::move(message));
}

}  // namespace chandler::aggregate
