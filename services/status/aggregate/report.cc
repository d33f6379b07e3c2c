#include "services/status/aggregate/report.h"

#include "services/status/aggregate/reasons.h"

namespace chandler::aggregate {

using conditions::Truth;

Stored ConditionsOfReport(std::string_view reporter, const reporter::Health& health, const Stored& stored,
                          absl::Time now) {
  Stored own;
  const auto set = [&](std::string_view type, Truth status, std::string_view reason,
                       std::string_view message) {
    own.conditions.push_back(
        stored.Stamped({.type = fmt::format("{}{}", reporter, type),
                        .status = status,
                        .reason = std::string(reason),
                        .message = std::string(CutAtCharacter(message, kMaxReportMessageBytes))},
                       now));
  };
  const auto carry = [&](std::string_view type) {
    if (const conditions::Condition* old = stored.Find(reporter, type)) own.conditions.push_back(*old);
  };
  const std::string_view as_expected = NameOf(Reason::kAsExpected);

  switch (health.result) {
    case reporter::Result::kSuccess:
      set(kAvailable, Truth::kTrue, as_expected, "Success");
      set(kProgressing, Truth::kFalse, as_expected, "Success");
      set(kDegraded, Truth::kFalse, as_expected, "");
      break;
    case reporter::Result::kProgressing:
      carry(kAvailable);
      set(kProgressing, Truth::kTrue, NameOf(Reason::kProgressing), health.message);
      carry(kDegraded);
      break;
    case reporter::Result::kWaiting:
      carry(kAvailable);
      set(kProgressing, Truth::kTrue, NameOf(Reason::kWaitingOnExternal), "Waiting on " + health.message);
      carry(kDegraded);
      break;
    case reporter::Result::kError:
      carry(kAvailable);
      set(kProgressing, Truth::kTrue, NameOf(Reason::kEphemeralError), health.message);
      set(kDegraded, Truth::kTrue, NameOf(Reason::kEphemeralError), health.message);
      break;
    case reporter::Result::kNonRetryableError: {
      const std::string prefix = "terminal error: ";
      const bool prefixed = health.message.find(prefix) != std::string::npos;
      const std::string message = prefixed ? health.message : prefix + health.message;
      set(kAvailable, Truth::kFalse, NameOf(Reason::kNonRetryableError), message);
      set(kProgressing, Truth::kFalse, NameOf(Reason::kNonRetryableError), message);
      set(kDegraded, Truth::kTrue, NameOf(Reason::kNonRetryableError), message);
      break;
    }
  }

  // Only a reporter that has ever blocked an upgrade has this condition.
  if (health.upgrade_block) {
    set(kUpgradeable, Truth::kFalse, health.upgrade_block->reason, health.upgrade_block->message);
  } else if (stored.Find(reporter, kUpgradeable) != nullptr) {
    set(kUpgradeable, Truth::kTrue, as_expected, "");
  }
  return own;
}

}  // namespace chandler::aggregate
