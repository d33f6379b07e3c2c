#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "libs/common/base/status.h"
#include "libs/common/http/client.h"

namespace chandler::kube {

// Where the API server is and who we are.
struct Config {
  std::string server;  // A URL with no trailing slash.
  http::Transport transport;
  std::string token;
  std::filesystem::path token_file;  // Beats `token`, and is read again as it rotates.
  TextMap headers;                   // For impersonation.
};

// Merges kubeconfig files as kubectl does: the first to define a name wins. An empty `context` means the
// current one.
absl::StatusOr<Config> ReadKubeconfig(const std::vector<std::filesystem::path>& files,
                                      std::string_view context = {});

// Tries `kubeconfig` if given, then $KUBECONFIG, then the pod's service account, then ~/.kube/config.
absl::StatusOr<Config> LoadConfig(const std::string& kubeconfig, std::string_view context = {});

}  // namespace chandler::kube
