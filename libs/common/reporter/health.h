#pragma once

#include <optional>
#include <string>

namespace chandler::reporter {

// How a component's last attempt at its work ended. status.proto says what each one leads to.
enum class Result { kSuccess, kProgressing, kWaiting, kError, kNonRetryableError };

// Why the cluster must not move to its next minor version.
struct UpgradeBlock {
  std::string reason;  // One CamelCase word.
  std::string message;

  bool operator==(const UpgradeBlock&) const = default;
};

struct Health {
  Result result = Result::kSuccess;
  std::string message;  // With kWaiting, the thing awaited: it is shown after "Waiting on ".
  std::optional<UpgradeBlock> upgrade_block;

  bool operator==(const Health&) const = default;
};

}  // namespace chandler::reporter
