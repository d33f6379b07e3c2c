#include <absl/flags/flag.h>
#include <grpcpp/impl/service_type.h>

#include "libs/common/base/files.h"
#include "libs/common/controller/crd_installer.h"
#include "libs/common/server/shell.h"
#include "services/status/api/service.h"

// NOLINTBEGIN(bugprone-*): Abseil's macro.
ABSL_FLAG(std::string, watcher, chandler::server::LoopbackAddress(chandler::server::kWatcherPort),
          "HOST:PORT of the watcher.");
ABSL_FLAG(std::string, cluster_operators, "",
          "A YAML or JSON file that lists ClusterOperators and their reporters. Default: only chandler.");
// NOLINTEND(bugprone-*)

namespace chandler::status {
namespace {

constexpr std::string_view kClusterOperatorCrd =
#include "clusteroperators.inc"
    ;

absl::StatusOr<std::vector<aggregate::Settings>> LoadSettings(const std::string& path) {
  if (path.empty()) return std::vector{aggregate::DefaultSettings()};
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return absl::InvalidArgumentError(fmt::format("--cluster-operators: {}", text.status()));
  auto settings = aggregate::ParseSettings(*text);
  RETURN_IF_ERROR(Prefixed(path, settings.status()));
  return settings;
}

absl::Status Run(const server::Shell& shell) {
  ASSIGN_OR_RETURN(const auto settings, LoadSettings(absl::GetFlag(FLAGS_cluster_operators)));
  controller::Leader leader(shell.kube_config(), shell.system_namespace(), "chandler-status");
  kube::Client client(shell.kube_config(), [&] { return leader.leading(); });
  const mirror::Channel watcher = shell.Dial(absl::GetFlag(FLAGS_watcher));
  controller::CrdInstaller installer({{"clusteroperators.config.openshift.io", kClusterOperatorCrd}}, watcher,
                                     client, leader);
  ClusterOperators operators(settings, watcher, client, leader);
  installer.Start();
  operators.Start();
  const std::unique_ptr<grpc::Service> service = MakeService(operators);
  return shell.Serve({.services = {service.get()},
                      .readiness = [&] { return operators.readiness(); },
                      .on_listening = [&](const std::string& replica) { leader.Start(replica); }});
}

}  // namespace
}  // namespace chandler::status

int main(int argc, char** argv) {
  return chandler::server::Main(argc, argv,
                                {.name = "chandler-status",
                                 .summary = "Rolls the health of components up into ClusterOperators.",
                                 .default_port = chandler::server::kStatusPort},
                                chandler::status::Run);
}
