#pragma once

#include <span>
#include <string>
#include <vector>

#include "services/resolver/image/policy.h"
#include "services/resolver/image/session.h"

namespace chandler::image {

// OK if every rule is met by a cosign signature of one of `digests`: an index, or the image chosen from it.
absl::Status VerifySignatures(Session& session, std::vector<SignatureRule> rules,
                              std::span<const std::string> digests);

}  // namespace chandler::image
