#pragma once

#include <optional>
#include <string>
#include <vector>

#include "services/resolver/controllers/extension.h"

namespace chandler::controllers {

// Why an extension's deployment does not hold what its spec asks for.
struct Obstacle {
  enum Kind { kRetrying, kPulling, kNoAccount, kBlocked, kInvalidConfiguration } kind;
  std::string message;
};

struct ExtensionFacts {
  std::optional<BundleIdentity> installed;
  std::string installed_revision;  // Its name, or "".
  conditions::Conditions deprecations;
  std::optional<Obstacle> obstacle;
  const kube::Object* deployment = nullptr;  // The extension's own, if it has one.
};

json::Value ExtensionStatus(const Extension& extension, const ExtensionFacts& facts, absl::Time now);

// The status while an uninstall waits for `what`.
json::Value UninstallingStatus(const Extension& extension, std::string_view what, absl::Time now);

}  // namespace chandler::controllers
