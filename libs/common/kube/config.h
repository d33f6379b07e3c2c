#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libs/common/base/status.h"
#include "libs/common/http/client.h"

namespace chandler::kube {

class ExecPlugin;

// Where the API server is and who we are.
struct Config {
  std::string server;  // A URL with no trailing slash.
  http::Transport transport;
  std::string token;
  std::filesystem::path token_file;    // Beats `token`, and is read again as it rotates.
  std::shared_ptr<ExecPlugin> plugin;  // Only without a token or certificate. Copies share its login.
  http::HeaderList impersonation;      // Left out of a call that names somebody else.
  std::optional<absl::Duration> request_timeout;  // In place of each call's own, except a watch's.
};

// What kubectl's flags change in a kubeconfig. Whatever is empty changes nothing.
struct Overrides {
  std::string context;
  std::string cluster;
  std::string user;

  std::string server;
  std::string tls_server_name;
  std::filesystem::path certificate_authority;
  bool skip_verification = false;

  std::string token;
  std::filesystem::path client_certificate;
  std::filesystem::path client_key;
  std::string as;
  std::string as_uid;
  std::vector<std::string> as_groups;
};

// Merges kubeconfig files as kubectl does: the first to define a name wins.
absl::StatusOr<Config> ReadKubeconfig(const std::vector<std::filesystem::path>& files,
                                      const Overrides& overrides = {});

// Tries `kubeconfig` if given, then $KUBECONFIG, then the pod's service account, then ~/.kube/config.
// Overrides that name a server need none of them.
absl::StatusOr<Config> LoadConfig(const std::string& kubeconfig, const Overrides& overrides = {});

}  // namespace chandler::kube
