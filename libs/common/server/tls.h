#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "libs/common/base/status.h"

namespace chandler::server {

// Under the names that OLM v1's flags have.
struct TlsProfile {
  std::string name = "intermediate";  // Or old, modern or custom; only custom reads the rest.
  std::string min_version;
  std::vector<std::string> ciphers;
  std::vector<std::string> curves;
};

struct ServingPair {
  std::string certificates;  // PEM.
  std::string key;
  std::string dns_name;  // The certificate's first, or "".
};

// From now on every TLS server of the process follows `profile`, and shows the pair that the files hold at
// the time of the handshake, or else the last that was sound. Returns the present pair. Call it once.
absl::StatusOr<ServingPair> ServeTls(const std::filesystem::path& certificate,
                                     const std::filesystem::path& key, const TlsProfile& profile);

}  // namespace chandler::server
