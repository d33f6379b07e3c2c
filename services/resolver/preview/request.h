#pragma once

#include <string>

#include "chandler/resolver/v1/resolver.pb.h"
#include "libs/common/kube/client.h"

namespace chandler::preview {

// The ClusterExtension that a request is about, as it would be stored, with its spec and status. The API
// server reads or validates it for `caller`.
absl::StatusOr<kube::Object> RequestedExtension(kube::Client& client, const kube::User& caller,
                                                const resolver::v1::PreviewRequest& request);

}  // namespace chandler::preview
