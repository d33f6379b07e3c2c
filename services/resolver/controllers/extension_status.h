#pragma once

#include <optional>
#include <string>
#include <vector>

#include "services/resolver/controllers/extension.h"

namespace chandler::controllers {

struct ExtensionFacts {
  conditions::Conditions deprecations;
  std::optional<Obstacle> obstacle;
  const kube::Object* deployment = nullptr;  // The extension's own, if it has one.
  std::string held_back;                     // Why the chosen bundle is not the best one, or "".
  std::optional<bool> is_needed;
  std::optional<conditions::Condition> upgrade;
};

// How far a subject has come. `deployment` is its own, if it has one.
conditions::Condition ProgressingCondition(const std::optional<Obstacle>& obstacle,
                                           const kube::Object* deployment);

json::Value ExtensionStatus(const Extension& extension, const ExtensionFacts& facts, absl::Time now);

// The status while an uninstall waits for `what`.
json::Value UninstallingStatus(const Extension& extension, std::string_view what, absl::Time now);

}  // namespace chandler::controllers
