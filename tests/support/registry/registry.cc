#include "tests/support/registry/registry.h"

#include <csignal>
#include <random>
#include <stdexcept>

#include <absl/strings/escaping.h>
#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/base/port.h"
#include "tests/support/base/process.h"

namespace chandler::test {
namespace {

constexpr absl::Duration kStartTimeout = absl::Seconds(60);

void MustRun(const std::vector<std::string>& arguments, std::string_view input = {}) {
  const Finished finished = Run(arguments, input);
  if (finished.exit_code != 0) throw std::runtime_error(arguments.front() + ": " + finished.err);
}

std::string RandomPassword() {
  std::random_device random;
  return fmt::format("{:08x}:{:08x}", random(), random());
}

}  // namespace

void MakeCertificate(const std::filesystem::path& certificate, const std::filesystem::path& key) {
  std::filesystem::create_directories(certificate.parent_path());
  MustRun({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
           "-days", "2", "-subj", "/CN=test " + RandomPassword(), "-addext",
           "subjectAltName=IP:127.0.0.1,DNS:localhost", "-out", certificate, "-keyout", key});
}

int FreeLoopbackPort() { return StalledPort().port(); }

Registry::Registry(const RegistrySetup& setup)
    : folder_(TempDir::Create().value()),
      host_(fmt::format("127.0.0.1:{}", FreeLoopbackPort())),
      password_(RandomPassword()) {
  const std::filesystem::path& home = folder_.path();
  json::Value config = {{"version", "0.1"}};
  json::Edit(config, "log") = {{"level", "warn"}, {"accesslog", json::Object{{"disabled", true}}}};
  json::Edit(config, "storage.filesystem")["rootdirectory"] = (home / "data").native();
  json::Edit(config, "http")["addr"] = host_;
  http::Transport transport;
  if (setup.tls) {
    const std::string certificate = certificates_dir() / "ca.crt";
    MakeCertificate(certificate, home / "tls.key");
    json::Edit(config, "http.tls") = {{"certificate", certificate}, {"key", (home / "tls.key").native()}};
    transport.trusted_certificates = ReadFile(certificate).value();
  }
  if (setup.client_certificate) {
    const std::string certificate = certificates_dir() / "client.cert";
    MakeCertificate(certificate, certificates_dir() / "client.key");
    json::Edit(config, "http.tls")["clientcas"] = json::ToArray({certificate});
    transport.client_certificate = ReadFile(certificate).value();
    transport.client_key = ReadFile(certificates_dir() / "client.key").value();
  }
  if (setup.password) {
    const std::string file = home / "htpasswd";
    MustRun({"htpasswd", "-i", "-c", "-B", "-C", "4", file, "tester"}, password_);
    json::Edit(config, "auth.htpasswd") = {{"realm", "test"}, {"path", file}};
  }
  if (!WriteFile(home / "config.yaml", json::Serialize(config)).ok())
    throw std::runtime_error("cannot configure the registry");
  pusher_.emplace(host_, std::move(transport), setup.password ? "tester:" + password_ : "");
  Start();
}

void Registry::Start() {
  const std::string config = folder_.path() / "config.yaml";
  const std::string log = folder_.path() / "log";
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot start docker-registry");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execlp("docker-registry", "docker-registry", "serve", config.c_str(), nullptr);
    _exit(127);
  }
  for (const absl::Time deadline = absl::Now() + kStartTimeout; !pusher_->IsReady();) {
    if (waitpid(pid_, nullptr, WNOHANG) == pid_) pid_ = 0;
    if (pid_ == 0 || absl::Now() > deadline) {
      Stop();
      throw std::runtime_error("docker-registry did not start: " + ReadFile(log).value_or(""));
    }
    absl::SleepFor(absl::Milliseconds(20));
  }
}

void Registry::Stop() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

std::string Registry::DockerConfig() const {
  return fmt::format(R"({{"auths": {{"{}": {{"auth": "{}"}}}}}})", host_,
                     absl::Base64Escape("tester:" + password_));
}

std::filesystem::path Registry::BlobFile(std::string_view digest) const {
  const std::string_view hex = digest.substr(digest.rfind(':') + 1);
  return folder_.path() / "data/docker/registry/v2/blobs/sha256" / hex.substr(0, 2) / hex / "data";
}

}  // namespace chandler::test
