#include "services/resolver/controllers/available_upgrade.h"

#include "services/resolver/version/range.h"

namespace chandler::controllers {
namespace {

bool IsNewerThan(const catalog::Bundle* bundle, const BundleIdentity& other) {
  const absl::StatusOr<version::Version> parsed = version::ParseWithRelease(other.version, other.release);
  return bundle != nullptr && parsed.ok() && *bundle->version > *parsed;
}

// The best release in the request's channels, however many edges away, if its range leaves that out.
const catalog::Bundle* BestOutsideRange(select::Request request, const select::CatalogList& catalogs) {
  const absl::StatusOr<version::Range> range = version::Range::Parse(request.range);
  if (request.range.empty() || !range.ok()) return nullptr;
  request.range = ">=0.0.0";  // Pre-releases are no news.
  request.installed.reset();
  const catalog::Bundle* best = select::Resolve(request, catalogs).winner();
  return best == nullptr || range->Contains(*best->version) ? nullptr : best;
}

}  // namespace

std::optional<conditions::Condition> AvailableUpgrade(const Extension& extension,
                                                      const Planner::Verdict& verdict,
                                                      const select::CatalogList& catalogs) {
  if (!extension.installed) return std::nullopt;
  const auto available = [](const char* reason, std::string_view name, std::string_view rest) {
    return conditions::Condition{kUpgradeAvailable, conditions::Truth::kTrue, reason,
                                 fmt::format("{} {}", Escaped(name), rest)};
  };
  if (const catalog::Bundle* next = verdict.plan.unapproved) {
    return available(
        kAwaitingApproval, solve::ApprovalName(verdict.request, *next),
        fmt::format("waits for approval; set the annotation {} to it", kApprovedVersionAnnotation));
  }
  if (const catalog::Bundle* best = verdict.plan.decision.winner();
      !extension.rollback_version.empty() && IsNewerThan(best, *extension.installed)) {
    return available(kRolledBack, best->version->text,
                     fmt::format("is not taken while the annotation {} is present", kRollbackAnnotation));
  }
  if (const catalog::Bundle* best = BestOutsideRange(verdict.request, catalogs);
      IsNewerThan(best, *extension.installed)) {
    return available(kOutsideRange, best->version->text,
                     fmt::format("is outside the version range {}", Quote(verdict.request.range)));
  }
  return std::nullopt;
}

}  // namespace chandler::controllers
