#include "services/resolver/image/credentials.h"

#include <absl/strings/escaping.h>

#include "libs/common/json/documents.h"
#include "services/resolver/image/settings.h"

namespace chandler::image {
namespace {

std::optional<Login> ReadLogin(const json::Value& entry) {
  Login login = {.identity_token = std::string(json::Text(entry, "identitytoken")),
                 .registry_token = std::string(json::Text(entry, "registrytoken"))};
  if (const std::string_view auth = json::Text(entry, "auth"); !auth.empty()) {
    if (!absl::Base64Unescape(ToAbsl(auth), &login.user_and_password) ||
        login.user_and_password.find(':') == std::string::npos) {
      return std::nullopt;
    }
  } else if (const std::string_view user = json::Text(entry, "username"); !user.empty()) {
    login.user_and_password = fmt::format("{}:{}", user, json::Text(entry, "password"));
  }
  return login;
}

std::string_view CanonicalHost(std::string_view host) {
  return host == "index.docker.io" || host == "registry-1.docker.io" ? "docker.io" : host;
}

}  // namespace

absl::Status Keyring::Add(std::string_view document) {
  const absl::StatusOr<json::Value> root = json::ParseDocument(document);
  if (!root.ok() || !root->is_object()) return absl::InvalidArgumentError("it is not a JSON object");
  Keyring merged = *this;
  for (const auto& entry : json::Members(*root, root->get_object().contains("auths") ? "auths" : "")) {
    const std::optional<Login> login = ReadLogin(entry.value());
    std::string_view key = entry.key();
    if (!login) {
      return absl::InvalidArgumentError(
          fmt::format("\"auth\" of {} is not base64 of USER:PASSWORD", Quote(key)));
    }
    if (login->empty()) continue;
    const size_t scheme_end = key.find("://");
    if (scheme_end != std::string_view::npos) key.remove_prefix(scheme_end + 3);
    while (key.ends_with('/')) key.remove_suffix(1);
    const std::string_view host = key.substr(0, key.find('/'));
    if (scheme_end != std::string_view::npos) {
      merged.by_url_host_[std::string(CanonicalHost(host))] = *login;
    } else {
      merged.by_name_[fmt::format("{}{}", CanonicalHost(host), key.substr(host.size()))] = *login;
    }
  }
  *this = std::move(merged);
  return absl::OkStatus();
}

Login Keyring::Find(const Reference& reference) const {
  const std::string_view host = CanonicalHost(reference.registry);
  for (std::string name = fmt::format("{}/{}", host, reference.repository);; name.resize(name.rfind('/'))) {
    if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
    if (name == host) break;
  }
  const auto found = by_url_host_.find(host);
  return found == by_url_host_.end() ? Login() : found->second;
}

absl::StatusOr<Login> FindLoginInFiles(std::span<const std::filesystem::path> files,
                                       const Reference& reference) {
  for (const std::filesystem::path& file : files) {
    ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadSettings(file));
    if (!text || Trim(*text).empty()) continue;
    Keyring keyring;
    if (const absl::Status added = keyring.Add(*text); !added.ok()) {
      return absl::UnavailableError(fmt::format("{}: {}", file.string(), added));
    }
    if (Login login = keyring.Find(reference); !login.empty()) return login;
  }
  return Login();
}

}  // namespace chandler::image
