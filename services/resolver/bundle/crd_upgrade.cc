#include "services/resolver/bundle/crd_upgrade.h"

#include <re2/re2.h>

#include "libs/common/base/dns_names.h"
#include "services/resolver/bundle/manifests.h"
#include "services/resolver/bundle/schema_diff.h"

namespace chandler::bundle {
namespace {

// Every two served versions are compared.
constexpr size_t kMaxVersions = 32;
// Each finding repeats its path, so their text can be far larger than the CRDs.
constexpr int64_t kMaxFindingBytes = int64_t{32} << 20;

struct CrdVersion {
  const json::Value* schema;
  bool served = false;
};
using CrdVersions = std::map<std::string_view, CrdVersion>;

CrdVersions VersionsOf(const json::Value& crd) {
  CrdVersions versions;
  for (const json::Value& version : json::Items(crd, "spec.versions")) {
    versions[json::Text(version, "name")] = {&json::At(version, "schema.openAPIV3Schema"),
                                             json::Flag(version, "served")};
  }
  return versions;
}

absl::StatusOr<json::Value> ReadCrd(json::Value crd, std::string_view which) {
  RETURN_IF_ERROR(Prefixed(which, ConformCrd(crd)));
  if (json::Items(crd, "spec.versions").size() > kMaxVersions) {
    return absl::InvalidArgumentError(fmt::format("{}: it has more than {} versions", which, kMaxVersions));
  }
  for (const json::Value& version : json::Items(crd, "spec.versions")) {
    if (const std::string_view name = json::Text(version, "name"); !IsDnsLabel(name)) {
      return absl::InvalidArgumentError(
          fmt::format("{}: {} is not a valid version name", which, Quote(name)));
    }
  }
  return crd;
}

// Kubernetes' order: other names in reverse, then alphas, betas and stable versions, each by number.
bool IsOlderVersion(std::string_view a, std::string_view b) {
  const auto rank = [](std::string_view name) {
    static const RE2 pattern(R"(v(\d{1,9})(?:(alpha|beta)(\d{1,9}))?)");
    std::string major, level, minor;
    if (!RE2::FullMatch(name, pattern, &major, &level, &minor)) return std::tuple(0, 0, 0);
    return std::tuple(level.empty()     ? 3
                      : level == "beta" ? 2
                                        : 1,
                      *ParseInteger<int>(major), ParseInteger<int>(minor).value_or(0));
  };
  return std::pair(rank(a), b) < std::pair(rank(b), a);
}

std::vector<std::string> RemovedStoredVersions(const json::Value& live, const CrdVersions& proposed) {
  std::vector<std::string> stored = json::Texts(live, "status.storedVersions");
  if (stored.empty()) {
    for (const json::Value& version : json::Items(live, "spec.versions")) {
      if (json::Flag(version, "storage")) stored.emplace_back(json::Text(version, "name"));
    }
  }
  std::erase_if(stored, [&](const std::string& name) { return proposed.contains(name); });
  return stored;
}

std::string FindingText(std::string_view version, const SchemaFinding& finding) {
  constexpr size_t kMaxQuotedSchemaBytes = 600;
  if (finding.check == kFieldRemovalCheck)
    return fmt::format("{}: removed field : {}.{}", finding.check, version, finding.path);
  const bool quotes_schema = finding.check == "unhandled" || finding.check == "oneOf";
  const std::string_view text =
      quotes_schema ? CutAtCharacter(finding.text, kMaxQuotedSchemaBytes) : finding.text;
  return fmt::format("{}: {}{}", finding.check, text, text.size() < finding.text.size() ? "..." : "");
}

absl::Status CompareSameVersions(const CrdVersions& live, const CrdVersions& proposed, int64_t& bytes_left,
                                 std::vector<CrdProblem>& problems) {
  std::vector<CrdProblem> changes;
  for (const auto& [name, version] : live) {
    const auto other = proposed.find(name);
    if (other == proposed.end()) continue;
    ASSIGN_OR_RETURN(const auto findings, DiffSchemas(*version.schema, *other->second.schema, bytes_left));
    for (const SchemaFinding& finding : findings) {
      if (finding.check == kFieldRemovalCheck) {
        problems.push_back({finding.path, FindingText(name, finding)});
      } else {
        changes.push_back(
            {finding.path, fmt::format("{}: {}: {}", name, finding.path, FindingText(name, finding))});
      }
    }
  }
  std::ranges::move(changes, std::back_inserter(problems));
  return absl::OkStatus();
}

// A removal is reported at its topmost path, so one beneath a known removal is known too.
bool IsKnownFinding(SchemaFinding finding, const std::vector<SchemaFinding>& known) {
  while (!std::ranges::binary_search(known, finding)) {
    const size_t dot = finding.path.rfind('.');
    if (finding.check != kFieldRemovalCheck || dot == std::string::npos) return false;
    finding.path.resize(dot);
  }
  return true;
}

// Without a conversion webhook, an object written in one version is read as it is in every other.
absl::Status CompareServedVersions(const CrdVersions& live, const CrdVersions& proposed, int64_t& bytes_left,
                                   std::vector<CrdProblem>& problems) {
  const auto served_live = [&](std::string_view name) { return live.contains(name) && live.at(name).served; };
  for (const auto& [older, from] : proposed) {
    for (const auto& [newer, to] : proposed) {
      if (!from.served || !to.served || !IsOlderVersion(older, newer)) continue;
      std::vector<SchemaFinding> known;
      if (served_live(older) && served_live(newer)) {
        ASSIGN_OR_RETURN(known, DiffSchemas(*live.at(older).schema, *live.at(newer).schema, bytes_left));
      }
      ASSIGN_OR_RETURN(const auto findings, DiffSchemas(*from.schema, *to.schema, bytes_left));
      for (const SchemaFinding& finding : findings) {
        if (IsKnownFinding(finding, known)) continue;
        problems.push_back({finding.path, fmt::format("{} -> {}: {}: {}", older, newer, finding.path,
                                                      FindingText(older, finding))});
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<CrdProblem>> FindCrdProblems(const json::Value& live,
                                                        const json::Value& proposed) {
  ASSIGN_OR_RETURN(const json::Value before, ReadCrd(live, "the old CRD"));
  ASSIGN_OR_RETURN(const json::Value after, ReadCrd(proposed, "the new CRD"));
  const CrdVersions old_versions = VersionsOf(before);
  const CrdVersions new_versions = VersionsOf(after);
  std::vector<CrdProblem> problems;
  const std::string_view old_scope = json::Text(before, "spec.scope");
  if (const std::string_view scope = json::Text(after, "spec.scope"); scope != old_scope) {
    problems.push_back(
        {.message = fmt::format("scope: scope changed : {} -> {}", Quote(old_scope), Quote(scope))});
  }
  if (const std::vector<std::string> removed = RemovedStoredVersions(live, new_versions); !removed.empty()) {
    problems.push_back({.message = fmt::format("storedVersionRemoval: stored versions removed : [{}]",
                                               fmt::join(removed, " "))});
  }
  int64_t bytes_left = kMaxFindingBytes;
  RETURN_IF_ERROR(CompareSameVersions(old_versions, new_versions, bytes_left, problems));
  if (json::Text(after, "spec.conversion.strategy") != "Webhook") {
    RETURN_IF_ERROR(CompareServedVersions(old_versions, new_versions, bytes_left, problems));
  }
  // Names come from the CRD, and must not forge a line or steer a terminal.
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; };
  for (CrdProblem& problem : problems) std::ranges::replace_if(problem.message, is_control, '?');
  return problems;
}

absl::Status CheckCrdUpgrade(const json::Value& live, const json::Value& proposed) {
  const std::string context = "validating upgrade for CRD " + Quote(json::Text(proposed, "metadata.name"));
  const absl::StatusOr<std::vector<CrdProblem>> problems = FindCrdProblems(live, proposed);
  if (!problems.ok()) return absl::FailedPreconditionError(fmt::format("{}: {}", context, problems.status()));
  if (problems->empty()) return absl::OkStatus();
  std::vector<std::string_view> lines;
  for (const CrdProblem& problem : *problems) lines.push_back(problem.message);
  return absl::FailedPreconditionError(fmt::format("{}: {}", context, fmt::join(lines, "\n")));
}

}  // namespace chandler::bundle
