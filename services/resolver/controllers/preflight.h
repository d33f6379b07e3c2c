#pragma once

#include <vector>

#include "libs/common/kube/client.h"
#include "services/resolver/controllers/draft.h"

namespace chandler::controllers {

// Asks the cluster whether it can take a bundle's objects, and changes nothing: its version, the APIs that
// the objects need, the certificate provider, the account's rights and the safety of each CRD's upgrade.
// Gives every obstacle that was found.
std::vector<absl::Status> Preflight(kube::Client& client, rollout::Actor& actor, const Subject& subject,
                                    const Draft& draft, bundle::CertificateProvider provider);

}  // namespace chandler::controllers
