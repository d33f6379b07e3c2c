#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "libs/common/base/text.h"
#include "services/resolver/image/reference.h"

namespace chandler::image {

// All empty means anonymous.
struct Login {
  std::string user_and_password;  // "USER:PASSWORD"
  std::string identity_token;     // Exchanged at the token service.
  std::string registry_token;     // Sent to the registry as it is.

  bool empty() const { return user_and_password.empty() && identity_token.empty() && registry_token.empty(); }
};

// Logins by registry, namespace or repository.
class Keyring {
 public:
  // Adds the logins of a .dockerconfigjson or .dockercfg, replacing those with the same key. On an error,
  // which never quotes the document, nothing is added.
  absl::Status Add(std::string_view document);

  // The login with the most specific key.
  Login Find(const Reference& reference) const;

 private:
  StringMap<Login> by_name_;
  StringMap<Login> by_url_host_;  // From keys such as "https://host/v1/", which rank last.
};

// The login from the first of `files` that has one. Missing files are skipped.
absl::StatusOr<Login> FindLoginInFiles(std::span<const std::filesystem::path> files,
                                       const Reference& reference);

}  // namespace chandler::image
