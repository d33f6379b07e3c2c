#include "libs/common/kube/config.h"

#include <cstdlib>

#include <absl/strings/escaping.h>

#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "libs/common/kube/call.h"
#include "libs/common/kube/exec_plugin.h"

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
  json::Value body;
  fs::path file = "the options";

  // Gives `field` a value, unless that is empty, and drops the fields that would beat or contradict it.
  void Override(std::string_view field, std::string_view value,
                std::initializer_list<const char*> rivals = {}) {
    if (value.empty()) return;
    json::Edit(body)[field] = value;
    for (const char* rival : rivals) json::Edit(body).erase(rival);
  }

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
  if (name.empty()) return Entry();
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

absl::Status UseImpersonation(const Entry& user, Config& config) {
  User as = {std::string(json::Text(user.body, "as")), std::string(json::Text(user.body, "as-uid")),
             json::Texts(user.body, "as-groups")};
  for (const auto& extra : json::Members(user.body, "as-user-extra"))
    as.extra[extra.key()] = json::Texts(extra.value());
  if (as.name.empty() && !(as.uid.empty() && as.groups.empty() && as.extra.empty()))
    return absl::InvalidArgumentError("as-groups, as-uid and as-user-extra need a user to act as; give --as");
  config.impersonation = ImpersonationHeaders(as);
  return absl::OkStatus();
}

// What a plugin is told with provideClusterInfo.
json::Object ClusterInfo(const Entry& cluster, const Config& config) {
  json::Object info;
  for (const char* field :
       {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"}) {
    if (const json::Value& value = json::At(cluster.body, field); !value.is_null()) info[field] = value;
  }
  if (!config.transport.trusted_certificates.empty())
    info["certificate-authority-data"] = absl::Base64Escape(config.transport.trusted_certificates);
  for (const json::Value& extension : json::Items(cluster.body, "extensions")) {
    if (json::Text(extension, "name") == "client.authentication.k8s.io/exec")
      info["config"] = json::At(extension, "extension");
  }
  return info;
}

absl::Status UsePlugin(const Entry& user, const Entry& cluster, Config& config) {
  const json::Value& exec = json::At(user.body, "exec");
  const auto refusal = [&](std::string_view fault) {
    return absl::InvalidArgumentError(fmt::format("{}: the user's exec {}", user.file.string(), fault));
  };
  ExecPlugin::Settings settings = {.api_version = std::string(json::Text(exec, "apiVersion")),
                                   .command = json::Texts(exec, "args"),
                                   .install_hint = std::string(json::Text(exec, "installHint"))};
  const std::string program(json::Text(exec, "command"));
  if (program.empty()) return refusal("has no command");
  const bool is_bare = program.find('/') == std::string::npos;
  settings.command.insert(settings.command.begin(),
                          is_bare ? program : (user.file.parent_path() / program).string());
  const bool is_beta = settings.api_version == "client.authentication.k8s.io/v1beta1";
  if (!is_beta && settings.api_version != "client.authentication.k8s.io/v1")
    return refusal("needs the apiVersion client.authentication.k8s.io/v1 or v1beta1");
  const std::string_view mode = json::Text(exec, "interactiveMode");
  if (mode == "Never" || mode == "Always") {
    settings.interaction =
        mode == "Never" ? ExecPlugin::Interaction::kNever : ExecPlugin::Interaction::kAlways;
  } else if (mode != "IfAvailable" && !(mode.empty() && is_beta)) {
    return refusal("needs the interactiveMode Never, IfAvailable or Always");
  }
  for (const json::Value& variable : json::Items(exec, "env"))
    settings.environment[std::string(json::Text(variable, "name"))] = json::Text(variable, "value");
  if (json::Flag(exec, "provideClusterInfo"))
    settings.cluster = json::Serialize(ClusterInfo(cluster, config));
  config.plugin = std::make_shared<ExecPlugin>(std::move(settings));
  return absl::OkStatus();
}

absl::Status UseUser(const Entry& user, const Entry& cluster, Config& config) {
  config.token = json::Text(user.body, "token");
  config.token_file = user.Path("tokenFile");
  ASSIGN_OR_RETURN(config.transport.client_certificate, user.Pem("client-certificate"));
  ASSIGN_OR_RETURN(config.transport.client_key, user.Pem("client-key"));
  RETURN_IF_ERROR(UseImpersonation(user, config));
  if (!config.token.empty() || !config.token_file.empty() || !config.transport.client_certificate.empty())
    return absl::OkStatus();
  // Ignoring one of these would make us act as somebody else than the file says.
  for (const char* field : {"auth-provider", "username"}) {
    if (json::Text(user.body, field).empty() && json::Members(user.body, field).empty()) continue;
    return absl::InvalidArgumentError(
        fmt::format("{}: the user's {} is not supported; use a token, a client certificate or an exec plugin",
                    user.file.string(), field));
  }
  return json::Members(user.body, "exec").empty() ? absl::OkStatus() : UsePlugin(user, cluster, config);
}

absl::StatusOr<Config> ConfigOf(Entry cluster, Entry user, const Overrides& overrides) {
  const auto from_here = [](const fs::path& path) {
    std::error_code reported_on_reading;
    return path.empty() ? "" : fs::absolute(path, reported_on_reading).string();
  };
  cluster.Override("server", overrides.server, {"tls-server-name"});
  cluster.Override("tls-server-name", overrides.tls_server_name);
  cluster.Override("certificate-authority", from_here(overrides.certificate_authority),
                   {"certificate-authority-data", "insecure-skip-tls-verify"});
  if (overrides.skip_verification) json::Edit(cluster.body)["insecure-skip-tls-verify"] = true;
  // The server would go by a certificate and never look at the token.
  user.Override(
      "token", overrides.token,
      {"tokenFile", "client-certificate", "client-certificate-data", "client-key", "client-key-data"});
  user.Override("client-certificate", from_here(overrides.client_certificate), {"client-certificate-data"});
  user.Override("client-key", from_here(overrides.client_key), {"client-key-data"});
  user.Override("as", overrides.as);
  user.Override("as-uid", overrides.as_uid);
  if (!overrides.as_groups.empty()) json::Edit(user.body)["as-groups"] = json::ToArray(overrides.as_groups);
  Config config;
  RETURN_IF_ERROR(UseCluster(cluster, config));
  RETURN_IF_ERROR(UseUser(user, cluster, config));
  return config;
}

absl::StatusOr<Config> InClusterConfig(const std::string& host, const Overrides& overrides) {
  const fs::path account = "/var/run/secrets/kubernetes.io/serviceaccount";
  const bool is_ipv6 = host.find(':') != std::string::npos;
  const std::string server = fmt::format("https://{}:{}", is_ipv6 ? fmt::format("[{}]", host) : host,
                                         Environment("KUBERNETES_SERVICE_PORT"));
  ASSIGN_OR_RETURN(
      Config config,
      ConfigOf({json::Object{{"server", server}, {"certificate-authority", "ca.crt"}}, account / "ca.crt"},
               {json::Object{{"tokenFile", "token"}}, account / "token"}, overrides));
  config.transport.proxy = "";  // A proxy in the environment is meant for registries.
  return config;
}

}  // namespace

absl::StatusOr<Config> ReadKubeconfig(const std::vector<fs::path>& files, const Overrides& overrides) {
  std::vector<KubeconfigFile> parsed;
  std::string context_name = overrides.context;
  for (const fs::path& path : files) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
    absl::StatusOr<std::vector<json::Value>> documents = json::ParseDocuments(text);
    RETURN_IF_ERROR(Prefixed(path.string(), documents.status()));
    if (documents->empty()) continue;
    json::Value& content = documents->front();
    if (context_name.empty()) context_name = json::Text(content, "current-context");
    parsed.push_back({path, std::move(content)});
  }
  if (context_name.empty() && overrides.cluster.empty() && overrides.server.empty())
    return absl::InvalidArgumentError("the kubeconfig has no current-context");
  ASSIGN_OR_RETURN(Entry context, FindEntry(parsed, "context", context_name));
  context.Override("cluster", overrides.cluster);
  context.Override("user", overrides.user);
  if (json::Text(context.body, "cluster").empty() && overrides.server.empty())
    return absl::InvalidArgumentError(fmt::format("the context {} names no cluster", Quote(context_name)));
  ASSIGN_OR_RETURN(Entry cluster, FindEntry(parsed, "cluster", json::Text(context.body, "cluster")));
  ASSIGN_OR_RETURN(Entry user, FindEntry(parsed, "user", json::Text(context.body, "user")));
  return ConfigOf(std::move(cluster), std::move(user), overrides);
}

absl::StatusOr<Config> LoadConfig(const std::string& kubeconfig, const Overrides& overrides) {
  if (!kubeconfig.empty()) return ReadKubeconfig({kubeconfig}, overrides);
  std::string list = Environment("KUBECONFIG");
  if (list.empty()) {
    // Whoever names a context, cluster, user or server does not mean the pod's own.
    const bool names_another =
        !(overrides.context + overrides.cluster + overrides.user + overrides.server).empty();
    const std::string host = Environment("KUBERNETES_SERVICE_HOST");
    if (!host.empty() && !names_another) return InClusterConfig(host, overrides);
    list = Environment("HOME") + "/.kube/config";
  }
  std::vector<fs::path> files;
  for (const std::string_view path : Split(list, ':')) {
    if (std::error_code unreadable; fs::exists(path, unreadable)) files.emplace_back(path);
  }
  if (files.empty() && overrides.server.empty()) {
    return absl::NotFoundError(fmt::format("no kubeconfig at {}; pass --kubeconfig or set KUBECONFIG", list));
  }
  return ReadKubeconfig(files, overrides);
}

}  // namespace chandler::kube
