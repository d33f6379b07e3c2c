#pragma once

#include <vector>

#include "libs/common/kube/client.h"
#include "services/resolver/bundle/render.h"
#include "services/resolver/controllers/extension.h"

namespace chandler::controllers {

// Asks the cluster whether it can take a rendered bundle, and changes nothing: its version, the APIs that
// the objects need, the certificate provider, and the safety of each CRD's upgrade. The error names every
// obstacle that was found.
absl::Status Preflight(kube::Client& client, const Extension& extension, const bundle::Bundle& content,
                       const std::vector<json::Value>& objects, bundle::CertificateProvider provider);

}  // namespace chandler::controllers
