#pragma once

#include <string_view>
#include <vector>

#include "services/resolver/bundle/bundle.h"

namespace chandler::bundle {

// Who issues the serving certificates of a bundle's webhooks.
enum class CertificateProvider { kCertManager, kOpenShiftServiceCa };

// The objects that install `bundle`, each once and always in the same order. `config` is the extension's
// spec.config.inline, or null.
//
// InvalidArgument: the configuration or the namespace is wrong (terminal, reason InvalidConfiguration).
// FailedPrecondition: the bundle is unsupported or inconsistent.
absl::StatusOr<std::vector<json::Value>> Render(const Bundle& bundle, std::string_view install_namespace,
                                                const json::Value& config, CertificateProvider provider);

}  // namespace chandler::bundle
