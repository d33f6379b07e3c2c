#include <absl/flags/flag.h>
#include <grpcpp/impl/service_type.h>

#include "libs/common/base/files.h"
#include "libs/common/controller/crd_installer.h"
#include "libs/common/server/shell.h"
#include "libs/rpc_rights/table.h"
#include "services/status/adoption/adopter.h"
#include "services/status/adoption/olm_v0.h"
#include "services/status/api/service.h"
#include "services/status/operator_condition/operator_conditions.h"

// NOLINTBEGIN(bugprone-*): Abseil's macro.
ABSL_FLAG(std::string, watcher, chandler::server::LoopbackAddress(chandler::server::kWatcherPort),
          "HOST:PORT of the watcher.");
ABSL_FLAG(std::string, cluster_operators, "",
          "A YAML or JSON file that lists ClusterOperators and their reporters. Default: only chandler.");
ABSL_FLAG(std::string, olm_v0_objects, "auto",
          "Whether to look after OLM v0's objects: on, off, or auto for unless olm-operator is running.");
// NOLINTEND(bugprone-*)

namespace chandler::status {
namespace {

constexpr std::string_view kClusterOperatorCrd =
#include "clusteroperators.inc"
    ;
constexpr std::string_view kOperatorConditionCrd =
#include "operatorconditions.inc"
    ;
constexpr std::string_view kOperatorCrd =
#include "operators.inc"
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
  ASSIGN_OR_RETURN(const auto mode, adoption::OlmV0::ParseMode(absl::GetFlag(FLAGS_olm_v0_objects)));
  const mirror::Channel watcher = shell.Dial(absl::GetFlag(FLAGS_watcher));
  controller::Leader leader(shell.kube_config(), watcher, shell.system_namespace(), "chandler-status");
  kube::Client client(shell.kube_config(), [&] { return leader.leading(); });
  controller::CrdInstaller installer({{"clusteroperators.config.openshift.io", kClusterOperatorCrd},
                                      {"operatorconditions.operators.coreos.com", kOperatorConditionCrd},
                                      {"operators.operators.coreos.com", kOperatorCrd}},
                                     watcher, client, leader);
  controller::Events events(client, "chandler.dev/status");
  ClusterOperators operators(settings, shell.system_namespace(), watcher, client, leader, events);
  adoption::OlmV0 olm_v0(mode, watcher);
  const Subscription adopting = olm_v0.WhileActive(
      [&] { return std::make_shared<adoption::Adopter>(watcher, client, leader, events); });
  csv_conditions::OperatorConditions conditions(olm_v0, watcher, client, leader, events);
  installer.Start();
  operators.Start();
  const std::unique_ptr<grpc::Service> service = MakeService(
      operators, leader, shell.guard(),
      [&](const std::string& address) { return shell.Dial(address, server::Shell::Peer::kReplica); });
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
                                 .default_port = chandler::server::kStatusPort,
                                 .rules = chandler::rpc_rights::Table()},
                                chandler::status::Run);
}
