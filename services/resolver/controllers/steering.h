#pragma once

// How a user steers a ClusterExtension, and what it says back. docs/upgrades.md has the contract.
namespace chandler::controllers {

inline constexpr char kApprovalAnnotation[] = "chandler.dev/approval";
inline constexpr char kManualApproval[] = "Manual";
inline constexpr char kAutomaticApproval[] = "Automatic";
inline constexpr char kApprovedVersionAnnotation[] = "chandler.dev/approved-version";
inline constexpr char kRollbackAnnotation[] = "chandler.dev/rollback-to";
inline constexpr char kDependenciesAnnotation[] = "chandler.dev/dependencies";

// On a revision that a rollback made: the version that it left.
inline constexpr char kRolledBackFromAnnotation[] = "chandler.dev/rolled-back-from";

// A condition that is present only while it is True. The first word of its message names the upgrade.
inline constexpr char kUpgradeAvailable[] = "UpgradeAvailable";
inline constexpr char kAwaitingApproval[] = "AwaitingApproval";
inline constexpr char kOutsideRange[] = "OutsideRange";
inline constexpr char kRolledBack[] = "RolledBack";

}  // namespace chandler::controllers
