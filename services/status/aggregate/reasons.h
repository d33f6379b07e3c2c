#pragma once

#include <string_view>

// The words that reporters and the aggregator share.
namespace chandler::aggregate {

// The top-level types. A reporter's own conditions have its name in front.
inline constexpr std::string_view kAvailable = "Available";
inline constexpr std::string_view kProgressing = "Progressing";
inline constexpr std::string_view kDegraded = "Degraded";
inline constexpr std::string_view kUpgradeable = "Upgradeable";
inline constexpr std::string_view kTypes[] = {kAvailable, kProgressing, kDegraded, kUpgradeable};

// Owns an Upgradeable condition as a reporter does, but is the status service's own check.
inline constexpr std::string_view kInstalledOperators = "InstalledOLMOperators";

// By rising severity.
enum class Reason {
  kUnknown,
  kAsExpected,
  kUninitialized,
  kProgressing,
  kWaitingOnExternal,
  kEphemeralError,
  kNonRetryableError,
};

inline constexpr std::string_view kReasonNames[] = {"Unknown",          "AsExpected",        "Uninitialized",
                                                    "Progressing",      "WaitingOnExternal", "EphemeralError",
                                                    "NonRetryableError"};

constexpr std::string_view NameOf(Reason reason) { return kReasonNames[static_cast<size_t>(reason)]; }

}  // namespace chandler::aggregate
