#pragma once

#include <vector>

#include "libs/common/kube/client.h"
#include "services/resolver/bundle/render.h"
#include "services/resolver/controllers/subject.h"

namespace chandler::controllers {

// Asks the cluster whether it can take a bundle's objects, and changes nothing: its version, the APIs that
// the objects need, the certificate provider, the account's rights and the safety of each CRD's upgrade.
// The error names every obstacle that was found. `content` is null for plain manifests.
absl::Status Preflight(kube::Client& client, const Subject& subject, const bundle::Bundle* content,
                       const std::vector<json::Value>& objects, bundle::CertificateProvider provider);

}  // namespace chandler::controllers
