#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/client.h"
#include "tests/support/base/matchers.h"

// The local cluster of a test binary. It runs from the chart, with TLS and authentication. It starts when
// first needed, in BUILD/test-cluster, and goes down when the binary ends, however it ends. Functions without
// a status throw if they fail.
namespace chandler::test {

// A fixture that prints, after a failure, what the services logged during the test.
class ClusterTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

 private:
  std::vector<size_t> log_sizes_;
};

// Uses the cluster that runs in `dir` instead, and leaves it running. Call it before anything else here.
void BorrowCluster(std::filesystem::path dir);

std::filesystem::path ClusterDir();

// A variable of the cluster's env file, such as "CHANDLER_REGISTRY".
std::string ClusterEnv(std::string_view name);

// The API server, as its administrator.
kube::Client& Admin();

std::string AdminToken();

// HOST:PORT for gRPC. `service` is a process name of scripts/cluster, such as "watcher" or "status-2".
std::string AddressOf(std::string_view service);

// Trusts the services' certificates.
std::shared_ptr<const http::Transport> ServiceTransport();

// Command lines that call the services as the administrator.
std::vector<std::string> ChandlerCommand(const std::vector<std::string>& arguments);
std::vector<std::string> GrpcurlCommand(const std::vector<std::string>& arguments);

// Runs a program under scripts/ against this cluster and returns its output. `settings` are "NAME=VALUE".
std::string RunScript(std::string_view script, const std::vector<std::string>& arguments,
                      const std::vector<std::string>& settings = {});

// Each takes a process name of scripts/cluster. `flags` are extra ones for a service, until its next start.
void Kill(const std::string& name);
void Start(const std::string& name);
void Restart(const std::string& name, const std::string& flags = "");

// Calls a unary RPC through grpcurl and reflection.
absl::StatusOr<json::Value> CallRpc(std::string_view service, const std::string& method,
                                    std::string_view request_json);

// GETs a path, such as "/metrics", from a service's HTTP port, as the administrator.
absl::StatusOr<http::Response> GetHttp(std::string_view service, std::string_view path);

// Chandler's requests to the API server from construction on, but for those that check its callers.
class AuditMark {
 public:
  AuditMark();

  // Each reads "SERVICE VERB RESOURCE[/SUBRESOURCE] NAME", or "SERVICE get PATH" for discovery.
  std::vector<std::string> Requests() const;
  // The same without watches and Lease requests, so it stays empty while Chandler is at rest.
  std::vector<std::string> Work() const;

 private:
  size_t offset_;
};

}  // namespace chandler::test
