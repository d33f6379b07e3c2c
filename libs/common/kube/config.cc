#include "libs/common/kube/config.h"

#include <cstdlib>

#include <absl/strings/escaping.h>

#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"

namespace chandler::kube {
namespace {

namespace fs = std::filesystem;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

struct KubeconfigFile {
  fs::path path;
  json::Value content;
};

// A cluster, user or context, with the file that its relative paths start from.
struct Entry {
  const json::Value& body;
  const fs::path& file;

  fs::path Path(std::string_view field) const {
    const std::string_view path = json::Text(body, field);
    return path.empty() ? fs::path() : file.parent_path() / path;
  }

  // The content of FIELD-data, or else of the file that FIELD names.
  absl::StatusOr<std::string> Pem(const std::string& field) const {
    const std::string_view data = json::Text(body, field + "-data");
    if (data.empty()) return Path(field).empty() ? std::string() : ReadFile(Path(field));
    std::string pem;
    if (absl::Base64Unescape(ToAbsl(data), &pem)) return pem;
    return absl::InvalidArgumentError(fmt::format("{}: {}-data is not base64", file.string(), field));
  }
};

absl::StatusOr<Entry> FindEntry(const std::vector<KubeconfigFile>& files, const std::string& kind,
                                std::string_view name) {
  for (const KubeconfigFile& file : files) {
    for (const json::Value& item : json::Items(file.content, kind + "s")) {
      if (json::Text(item, "name") == name) return Entry{json::At(item, kind), file.path};
    }
  }
  return absl::InvalidArgumentError(fmt::format("the kubeconfig has no {} named {}", kind, Quote(name)));
}

absl::Status UseCluster(const Entry& cluster, Config& config) {
  std::string_view server = json::Text(cluster.body, "server");
  while (server.ends_with('/')) server.remove_suffix(1);
  config.server = server;
  if (!server.starts_with("https://") && !server.starts_with("http://")) {
    return absl::InvalidArgumentError(
        fmt::format("{}: server {} is not an http or https URL", cluster.file.string(), Quote(server)));
  }
  // libcurl verifies the host of the URL, so that becomes the expected name and the real one is dialled.
  if (const std::string_view name = json::Text(cluster.body, "tls-server-name");
      !name.empty() && server.starts_with("https://")) {
    server.remove_prefix(std::string_view("https://").size());
    const std::string_view address = server.substr(0, server.find('/'));
    const bool has_port = address.find(':') != std::string_view::npos && !address.ends_with(']');
    config.transport.connect_to = fmt::format("{}{}", address, has_port ? "" : ":443");
    config.server = fmt::format("https://{}{}", name, server.substr(address.size()));
  }
  if (const std::string_view proxy = json::Text(cluster.body, "proxy-url"); !proxy.empty()) {
    config.transport.proxy = proxy;
  }
  config.transport.skip_verification = json::Flag(cluster.body, "insecure-skip-tls-verify");
  ASSIGN_OR_RETURN(config.transport.trusted_certificates, cluster.Pem("certificate-authority"));
  return absl::OkStatus();
}

absl::Status UseUser(const Entry& user, Config& config) {
  config.token = json::Text(user.body, "token");
  config.token_file = user.Path("tokenFile");
  ASSIGN_OR_RETURN(config.transport.client_certificate, user.Pem("client-certificate"));
  ASSIGN_OR_RETURN(config.transport.client_key, user.Pem("client-key"));
  if (const std::string_view as = json::Text(user.body, "as"); !as.empty())
    config.headers["Impersonate-User"] = as;

  // Ignoring one of these would make us act as somebody else than the file says.
  std::vector<std::string_view> unsupported = {"as-groups", "as-uid", "as-user-extra"};
  if (config.token.empty() && config.token_file.empty() && config.transport.client_certificate.empty()) {
    unsupported.insert(unsupported.end(), {"exec", "auth-provider", "username"});
  }
  for (const std::string_view field : unsupported) {
    const json::Value& value = json::At(user.body, field);
    if (json::Text(value).empty() && json::Items(value).empty() && json::Members(value).empty()) continue;
    return absl::InvalidArgumentError(
        fmt::format("{}: the user's {} is not supported; use a token or a client certificate",
                    user.file.string(), field));
  }
  return absl::OkStatus();
}

absl::StatusOr<Config> InClusterConfig(const std::string& host) {
  const fs::path account = "/var/run/secrets/kubernetes.io/serviceaccount";
  const bool is_ipv6 = host.find(':') != std::string::npos;
  Config config = {.server = fmt::format("https://{}:{}", is_ipv6 ? fmt::format("[{}]", host) : host,
                                         Environment("KUBERNETES_SERVICE_PORT")),
                   .token_file = account / "token"};
  ASSIGN_OR_RETURN(config.transport.trusted_certificates, ReadFile(account / "ca.crt"));
  config.transport.proxy = "";  // A proxy in the environment is meant for registries.
  return config;
}

}  // namespace

absl::StatusOr<Config> ReadKubeconfig(const std::vector<fs::path>& files, std::string_view context) {
  std::vector<KubeconfigFile> parsed;
  std::string context_name(context);
  for (const fs::path& path : files) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
    absl::StatusOr<std::vector<json::Value>> documents = json::ParseDocuments(text);
    RETURN_IF_ERROR(Prefixed(path.string(), documents.status()));
    if (documents->empty()) continue;
    json::Value& content = documents->front();
    if (context_name.empty()) context_name = json::Text(content, "current-context");
    parsed.push_back({path, std::move(content)});
  }
  if (context_name.empty()) return absl::InvalidArgumentError("the kubeconfig has no current-context");
  ASSIGN_OR_RETURN(const Entry chosen, FindEntry(parsed, "context", context_name));
  ASSIGN_OR_RETURN(const Entry cluster, FindEntry(parsed, "cluster", json::Text(chosen.body, "cluster")));
  Config config;
  RETURN_IF_ERROR(UseCluster(cluster, config));
  if (const std::string_view name = json::Text(chosen.body, "user"); !name.empty()) {
    ASSIGN_OR_RETURN(const Entry user, FindEntry(parsed, "user", name));
    RETURN_IF_ERROR(UseUser(user, config));
  }
  return config;
}

absl::StatusOr<Config> LoadConfig(const std::string& kubeconfig, std::string_view context) {
  if (!kubeconfig.empty()) return ReadKubeconfig({kubeconfig}, context);
  std::string list = Environment("KUBECONFIG");
  if (list.empty()) {
    const std::string host = Environment("KUBERNETES_SERVICE_HOST");
    if (!host.empty()) return InClusterConfig(host);
    list = Environment("HOME") + "/.kube/config";
  }
  std::vector<fs::path> files;
  for (const std::string_view path : Split(list, ':')) {
    if (std::error_code unreadable; fs::exists(path, unreadable)) files.emplace_back(path);
  }
  if (files.empty()) {
    return absl::NotFoundError(fmt::format("no kubeconfig at {}; pass --kubeconfig or set KUBECONFIG", list));
  }
  return ReadKubeconfig(files, context);
}

}  // namespace chandler::kube
