#include "services/resolver/image/options.h"

#include "services/resolver/image/settings.h"

namespace chandler::image {

Proxies ProxiesFromEnvironment() {
  const auto either = [](const char* upper, const char* lower) {
    return Variable(Variable(upper).empty() ? lower : upper);
  };
  return {.https = either("HTTPS_PROXY", "https_proxy"),
          .http = either("HTTP_PROXY", "http_proxy"),
          .exceptions = either("NO_PROXY", "no_proxy")};
}

std::vector<std::filesystem::path> UsualAuthFiles() {
  std::vector<std::filesystem::path> files;
  const auto add = [&](const char* variable, std::string_view rest) {
    const std::string start = Variable(variable);
    if (!start.empty()) files.emplace_back(start + std::string(rest));
    return !start.empty();
  };
  if (add("REGISTRY_AUTH_FILE", "")) return files;
  add("XDG_RUNTIME_DIR", "/containers/auth.json");
  if (!add("XDG_CONFIG_HOME", "/containers/auth.json")) add("HOME", "/.config/containers/auth.json");
  if (!add("DOCKER_CONFIG", "/config.json")) add("HOME", "/.docker/config.json");
  add("HOME", "/.dockercfg");
  return files;
}

}  // namespace chandler::image
