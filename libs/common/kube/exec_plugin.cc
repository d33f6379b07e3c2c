#include "libs/common/kube/exec_plugin.h"

#include <array>
#include <csignal>
#include <system_error>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libs/common/base/clock.h"
#include "libs/common/json/documents.h"

namespace chandler::kube {
namespace {

constexpr absl::Duration kLongestLogin = absl::Minutes(5);  // Somebody may have to use a browser.
constexpr size_t kMaxLoginBytes = size_t{1} << 20;

std::vector<char*> Pointers(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

absl::StatusOr<std::vector<std::string>> PluginEnvironment(const ExecPlugin::Settings& settings,
                                                           bool interactive) {
  json::Value request = json::Object{{"apiVersion", settings.api_version}, {"kind", "ExecCredential"}};
  json::Edit(request, "spec")["interactive"] = interactive;
  if (!settings.cluster.empty()) {
    ASSIGN_OR_RETURN(json::Edit(request, "spec")["cluster"], json::Parse(settings.cluster));
  }
  TextMap added = settings.environment;
  added["KUBERNETES_EXEC_INFO"] = json::Serialize(request);
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!added.contains(Split(*entry, '=').front())) all.emplace_back(*entry);
  }
  for (const auto& [name, value] : added) all.push_back(fmt::format("{}={}", name, value));
  return all;
}

// The program gets our standard error, but none of our sockets, nor the signals that we block or ignore.
absl::StatusOr<pid_t> StartPlugin(const ExecPlugin::Settings& settings, bool interactive, int output) {
  ASSIGN_OR_RETURN(const std::vector<std::string> environment, PluginEnvironment(settings, interactive));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (!interactive) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, settings.command.front().c_str(), &actions, &attributes,
                                 Pointers(settings.command).data(), Pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  const bool hints = error == ENOENT && !settings.install_hint.empty();
  return absl::UnauthenticatedError(fmt::format("cannot be started: {}{}",
                                                std::generic_category().message(error),
                                                hints ? "\n" + settings.install_hint : ""));
}

// It is the program's exit that ends this, since a browser that it has started may keep the pipe open.
absl::StatusOr<std::string> CollectOutput(pid_t pid, int output, const std::stop_token& stop) {
  constexpr int kTickMs = 10;
  const absl::Time deadline = absl::Now() + kLongestLogin;
  std::string text;
  std::array<char, 4096> piece{};
  while (text.size() <= kMaxLoginBytes && absl::Now() < deadline && !stop.stop_requested()) {
    int status = 0;
    const bool ended = waitpid(pid, &status, WNOHANG) != 0;
    pollfd waiting = {.fd = output, .events = POLLIN};
    while (text.size() <= kMaxLoginBytes && poll(&waiting, 1, ended ? 0 : kTickMs) > 0) {
      const ssize_t count = read(output, piece.data(), piece.size());
      if (count <= 0) break;
      text.append(piece.data(), count);
    }
    if (!ended) continue;
    if (status == 0) return text;
    return absl::UnauthenticatedError(WIFEXITED(status)
                                          ? fmt::format("exited with {}", WEXITSTATUS(status))
                                          : fmt::format("was ended by signal {}", WTERMSIG(status)));
  }
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  return absl::UnauthenticatedError(text.size() > kMaxLoginBytes ? "printed more than 1 MiB"
                                                                 : "did not finish in time");
}

absl::StatusOr<ExecPlugin::Login> ParseLogin(std::string_view text, std::string_view api_version) {
  const json::Value reply = json::ParseDocument(text).value_or(nullptr);
  if (json::Text(reply, "kind") != "ExecCredential" || json::Text(reply, "apiVersion") != api_version)
    return absl::UnauthenticatedError(fmt::format("printed no ExecCredential of {}", api_version));
  ExecPlugin::Login login = {std::string(json::Text(reply, "status.token")),
                             std::string(json::Text(reply, "status.clientCertificateData")),
                             std::string(json::Text(reply, "status.clientKeyData"))};
  if (login.certificate.empty() != login.key.empty() || (login.token.empty() && login.key.empty()))
    return absl::UnauthenticatedError("gave neither a token nor a certificate with its key");
  if (const std::string_view expiry = json::Text(reply, "status.expirationTimestamp"); !expiry.empty()) {
    const std::optional<absl::Time> time = ParseTimestamp(expiry);
    if (!time) return absl::UnauthenticatedError("gave an expirationTimestamp that is not a time");
    login.expires = *time;
  }
  return login;
}

absl::StatusOr<ExecPlugin::Login> RunPlugin(const ExecPlugin::Settings& settings,
                                            const std::stop_token& stop) {
  using enum ExecPlugin::Interaction;
  const bool interactive = settings.interaction != kNever && isatty(STDIN_FILENO) != 0;
  if (settings.interaction == kAlways && !interactive)
    return absl::UnauthenticatedError("needs a terminal, since its interactiveMode is Always");
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return absl::UnauthenticatedError("cannot be started: " + std::generic_category().message(errno));
  const absl::Cleanup closer = [&] { std::ranges::for_each(ends, close); };
  ASSIGN_OR_RETURN(const pid_t pid, StartPlugin(settings, interactive, ends[1]));
  ASSIGN_OR_RETURN(const std::string text, CollectOutput(pid, ends[0], stop));
  return ParseLogin(text, settings.api_version);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ExecPlugin::Login>> ExecPlugin::Get(absl::Time now,
                                                                         const std::stop_token& stop) {
  const absl::MutexLock lock(&mutex_);
  if (login_ != nullptr && now < login_->expires) return login_;
  absl::StatusOr<Login> login = RunPlugin(settings_, stop);
  if (!login.ok()) {
    return absl::UnauthenticatedError(
        fmt::format("the kubeconfig's exec plugin {} {}", Quote(settings_.command.front()), login.status()));
  }
  return login_ = std::make_shared<Login>(*std::move(login));
}

void ExecPlugin::Expire(const std::shared_ptr<const Login>& refused) {
  const absl::MutexLock lock(&mutex_);
  if (login_ == refused) login_.reset();
}

}  // namespace chandler::kube
