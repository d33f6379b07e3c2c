#include <absl/flags/flag.h>
#include <grpcpp/impl/service_type.h>

#include "libs/common/reporter/reporter.h"
#include "libs/common/server/shell.h"
#include "libs/rpc_rights/table.h"
#include "services/watcher/feeds.h"
#include "services/watcher/service.h"

// NOLINTBEGIN(bugprone-*): Abseil's macro.
ABSL_FLAG(std::string, status, chandler::server::LoopbackAddress(chandler::server::kStatusPort),
          "HOST:PORT of the status service.");
ABSL_FLAG(std::string, cluster_operator, "chandler", "The ClusterOperator to report to.");
// NOLINTEND(bugprone-*)

namespace chandler::watcher {
namespace {

reporter::Health HealthOf(const KindMonitor& kinds) {
  const std::optional<absl::Status> upstream = kinds.health();
  if (!upstream) return {reporter::Result::kWaiting, "the API server"};
  if (!upstream->ok()) return {reporter::Result::kError, std::string(upstream->message())};
  return {};
}

absl::Status Run(const server::Shell& shell) {
  const auto client = std::make_shared<kube::Client>(shell.kube_config(), [] { return false; });
  const KindMonitor kinds(*client);
  Feeds feeds(*client, kinds);
  const std::unique_ptr<grpc::Service> service = MakeService({feeds, client, shell.guard()});
  const reporter::Reporter reporter(shell.Dial(absl::GetFlag(FLAGS_status)),
                                    absl::GetFlag(FLAGS_cluster_operator), "Watcher",
                                    [&] { return HealthOf(kinds); });
  return shell.Serve({.services = {service.get()}, .readiness = [&] {
                        return kinds.health().value_or(
                            absl::UnavailableError("connecting to the API server"));
                      }});
}

}  // namespace
}  // namespace chandler::watcher

int main(int argc, char** argv) {
  return chandler::server::Main(argc, argv,
                                {.name = "chandler-watcher",
                                 .summary = "Shares the Kubernetes API server's watches over gRPC.",
                                 .default_port = chandler::server::kWatcherPort,
                                 .rules = chandler::rpc_rights::Table()},
                                chandler::watcher::Run);
}
