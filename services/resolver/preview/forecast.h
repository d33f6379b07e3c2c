#pragma once

#include <string>
#include <vector>

#include "chandler/resolver/v1/resolver.pb.h"
#include "services/resolver/controllers/subject.h"
#include "services/resolver/rollout/packing.h"

namespace chandler::preview {

namespace v1 = resolver::v1;

struct Forecast {
  kube::Client& client;
  // Live objects are read as this user, and dry runs made as the subject's account.
  const kube::User& caller;
  const controllers::Subject& subject;
  const std::vector<rollout::Revision>& revisions;
  const std::string& system_namespace;
};

// Adds to `response` what rolling out `packed` would do to each object, the permissions gained, the CRD
// findings, and the blockers that show only in the objects.
absl::Status AddForecast(const Forecast& forecast, const rollout::Packed& packed,
                         v1::PreviewResponse& response);

}  // namespace chandler::preview
