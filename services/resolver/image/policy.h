#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "services/resolver/image/reference.h"

// Reads policy.json. Errors are Unavailable, since the file may be corrected.
namespace chandler::image {

// Asks for a sigstore signature by one of the keys.
struct SignatureRule {
  std::vector<std::string> public_keys;  // PEM
  std::string identity;                  // What the signature must name: a reference, or just a repository.
  bool exact = false;                    // Otherwise only the repository is compared.

  bool AcceptsIdentity(std::string_view signed_identity) const;
};

// The signatures that `reference` needs. Fails if the policy rejects it, is malformed, or asks for
// something that cannot be checked.
absl::StatusOr<std::vector<SignatureRule>> SignatureRules(std::string_view policy,
                                                          const Reference& reference);

// The same from a file. Only if there is none is everything accepted.
absl::StatusOr<std::vector<SignatureRule>> LoadSignatureRules(const std::filesystem::path& policy,
                                                              const Reference& reference);

}  // namespace chandler::image
