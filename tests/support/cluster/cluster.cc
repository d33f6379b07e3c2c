#include "tests/support/cluster/cluster.h"

#include <fstream>
#include <sstream>

#include <absl/strings/ascii.h>
#include <unistd.h>

#include "libs/common/base/files.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"

namespace chandler::test {
namespace {

constexpr std::string_view kServices[] = {"watcher", "resolver", "status"};

std::string RunOrThrow(const std::vector<std::string>& command) {
  Finished finished = Run(command);
  if (finished.exit_code == 0) return std::move(finished.out);
  throw std::runtime_error(fmt::format("{} failed:\n{}", fmt::join(command, " "), finished.err));
}

// Brings the cluster up once, and down after the last test.
class Lifetime : public testing::Environment {
 public:
  void Borrow(std::filesystem::path dir) {
    dir_ = std::move(dir);
    ReadVariables();
  }

  std::filesystem::path dir() const { return dir_.empty() ? BuildDir() / "test-cluster" : dir_; }

  const TextMap& Variables() {
    if (!variables_.empty()) return variables_;
    if (std::exchange(started_, true)) throw std::runtime_error("the cluster did not start");
    RunScript("cluster", {"down"});
    RunScript("cluster", {"up", "--secure", "--owner", std::to_string(getpid())});
    ReadVariables();
    return variables_;
  }

  void TearDown() override {
    if (started_) RunScript("cluster", {"down"});
  }

 private:
  void ReadVariables() {
    const std::string dump = RunOrThrow({"bash", "-c", R"(. "$0" && env -0)", dir() / "env"});
    for (const std::string_view line : Split(dump, '\0')) {
      const size_t equals = line.find('=');
      if (equals != std::string_view::npos)
        variables_.emplace(line.substr(0, equals), line.substr(equals + 1));
    }
  }

  std::filesystem::path dir_;
  bool started_ = false;
  TextMap variables_;
};

// NOLINTNEXTLINE(bugprone-*): GoogleTest owns it.
Lifetime* const lifetime = static_cast<Lifetime*>(testing::AddGlobalTestEnvironment(new Lifetime));

std::string VariableOf(std::string_view service, std::string_view suffix = "") {
  return absl::AsciiStrToUpper(fmt::format("CHANDLER_{}{}", fmt::join(Split(service, '-'), "_"), suffix));
}

// After an outage of the API server it backs off for up to a minute, which later tests would have to wait
// out.
void RenewGarbageCollector(std::string_view started) {
  if (started == "kube-apiserver") RunScript("cluster", {"restart", "kube-controller-manager"});
}

std::filesystem::path LogOf(std::string_view name) { return ClusterDir() / fmt::format("{}.log", name); }

size_t LogSize(std::string_view name) {
  lifetime->Variables();
  return std::filesystem::file_size(LogOf(name));
}

std::string LogFrom(std::string_view name, size_t offset) {
  std::ifstream file(LogOf(name));
  file.seekg(static_cast<std::streamoff>(offset));
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

}  // namespace

void ClusterTest::SetUp() {
  for (const std::string_view service : kServices) log_sizes_.push_back(LogSize(service));
}

void ClusterTest::TearDown() {
  for (size_t i = 0; HasFailure() && i < log_sizes_.size(); ++i) {
    fmt::print("--- {}\n{}", LogOf(kServices[i]).string(), LogFrom(kServices[i], log_sizes_[i]));
  }
}

void BorrowCluster(std::filesystem::path dir) { lifetime->Borrow(std::move(dir)); }

std::filesystem::path ClusterDir() { return lifetime->dir(); }

std::string ClusterEnv(std::string_view name) { return lifetime->Variables().at(std::string(name)); }

kube::Client& Admin() {
  static auto* const client = [] {
    kube::Config config = kube::LoadConfig(ClusterEnv("KUBECONFIG")).value();
    config.transport.proxy = "";
    return new kube::Client(std::move(config));
  }();
  return *client;
}

std::string AdminToken() { return kube::LoadConfig(ClusterEnv("KUBECONFIG")).value().token; }

std::string AddressOf(std::string_view service) { return ClusterEnv(VariableOf(service)); }

std::shared_ptr<const http::Transport> ServiceTransport() {
  return std::make_shared<http::Transport>(http::Transport{
      .trusted_certificates = ReadFile(ClusterEnv("CHANDLER_SERVER_CA")).value(), .proxy = ""});
}

std::vector<std::string> ChandlerCommand(const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {"env", "KUBECONFIG=" + ClusterEnv("KUBECONFIG"),
                                      "CHANDLER_SERVER_CA=" + ClusterEnv("CHANDLER_SERVER_CA"),
                                      BuildDir() / "bin/chandler"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::vector<std::string> GrpcurlCommand(const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {
      "env", "PATH=" + ClusterEnv("PATH"),           "grpcurl", "-cacert", ClusterEnv("CHANDLER_SERVER_CA"),
      "-H",  "authorization: Bearer " + AdminToken()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::string RunScript(std::string_view script, const std::vector<std::string>& arguments,
                      const std::vector<std::string>& settings) {
  std::vector<std::string> command = {"env", "CHANDLER_CLUSTER_DIR=" + ClusterDir().string(),
                                      "CHANDLER_BUILD_DIR=" + BuildDir().string()};
  command.insert(command.end(), settings.begin(), settings.end());
  command.push_back(SourceDir() / "scripts" / script);
  command.insert(command.end(), arguments.begin(), arguments.end());
  return RunOrThrow(command);
}

void Kill(const std::string& name) { RunScript("cluster", {"stop", name}); }

void Start(const std::string& name) {
  RunScript("cluster", {"start", name});
  RenewGarbageCollector(name);
}

void Restart(const std::string& name, const std::string& flags) {
  lifetime->Variables();
  RunScript("cluster", {"restart", name}, {VariableOf(name, "_FLAGS=") + flags});
  RenewGarbageCollector(name);
}

absl::StatusOr<json::Value> CallRpc(std::string_view service, const std::string& method,
                                    std::string_view request_json) {
  const Finished call =
      Run(GrpcurlCommand({"-max-time", "60", "-d", "@", AddressOf(service), method}), request_json);
  if (call.exit_code == 0) return json::Parse(call.out);
  // grpcurl exits with 64 plus the RPC's code.
  const bool has_code = call.exit_code > 64 && call.exit_code <= 64 + 16;
  return absl::Status(
      has_code ? static_cast<absl::StatusCode>(call.exit_code - 64) : absl::StatusCode::kUnknown, call.err);
}

absl::StatusOr<http::Response> GetHttp(std::string_view service, std::string_view path) {
  return http::Client().Send(
      {.url = fmt::format("https://{}{}", ClusterEnv(VariableOf(service, "_HTTP")), path),
       .headers = {{"Authorization", "Bearer " + AdminToken()}},
       .transport = ServiceTransport()});
}

AuditMark::AuditMark() : offset_(LogSize("audit")) {}

std::vector<std::string> AuditMark::Requests() const {
  std::vector<std::string> requests;
  const std::string log = LogFrom("audit", offset_);
  for (const std::string_view line : Split(log, '\n')) {
    const absl::StatusOr<json::Value> event = json::Parse(line);
    if (!event.ok()) continue;  // It was being written at the mark, or still is.
    const std::string_view verb = json::Text(*event, "verb");
    if (verb == "watch" && json::Text(*event, "stage") != "ResponseStarted") continue;
    const std::string_view service = Split(json::Text(*event, "user.username"), '-').back();
    const json::Value& object = json::At(*event, "objectRef");
    const std::string_view resource = json::Text(object, "resource");
    if (resource == "tokenreviews" || resource == "subjectaccessreviews") continue;
    const std::string_view subresource = json::Text(object, "subresource");
    const std::string target = object.is_null()
                                   ? std::string(json::Text(*event, "requestURI"))
                                   : fmt::format("{}{}{} {}", resource, subresource.empty() ? "" : "/",
                                                 subresource, json::Text(object, "name"));
    requests.push_back(fmt::format("{} {} {}", service, verb, target));
  }
  return requests;
}

std::vector<std::string> AuditMark::Work() const {
  std::vector<std::string> requests = Requests();
  std::erase_if(requests, [](const std::string& request) {
    const std::vector<std::string_view> words = Split(request, ' ');
    return words[1] == "watch" || words[2] == "leases";
  });
  return requests;
}

}  // namespace chandler::test
