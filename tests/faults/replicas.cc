#include "tests/faults/replicas.h"

#include <csignal>

#include <absl/strings/ascii.h>

#include "libs/common/base/files.h"

namespace chandler::test {
namespace {

int64_t ResidentKibOf(pid_t pid) {
  const std::string status = ReadFile(fmt::format("/proc/{}/status", pid)).value_or("");
  for (const std::string_view line : Split(status, '\n')) {
    const std::vector<std::string_view> parts = Split(line, ':');
    if (parts.front() == "VmRSS")
      return ParseInteger<int64_t>(Split(Trim(parts.back()), ' ').front()).value_or(0);
  }
  return 0;
}

}  // namespace

void ReplicatedTest::SetUp() {
  ClusterTest::SetUp();
  std::vector<std::string> arguments = {"start"};
  arguments.insert(arguments.end(), kReplicas.begin(), kReplicas.end());
  RunScript("cluster", arguments);
}

std::string TwinOf(const std::string& replica) {
  return replica.ends_with("-2") ? replica.substr(0, replica.size() - 2) : replica + "-2";
}

std::string HolderOf(const std::string& service) {
  const kube::Ref ref = {{"coordination.k8s.io", "v1", "Lease"}, "olmv1-system", "chandler-" + service};
  const json::Value lease = Admin().ReadJson(kube::Get(ref)).value_or(nullptr);
  const std::string_view holder = json::Text(lease, "spec.holderIdentity");
  if (holder.empty()) return "";
  return holder.ends_with(ClusterEnv("CHANDLER_" + absl::AsciiStrToUpper(service))) ? service
                                                                                    : TwinOf(service);
}

testing::AssertionResult AwaitHolder(const std::string& service, const std::string& replica) {
  return Eventually(
      [&] { return testing::AssertionResult(HolderOf(service) == replica) << replica << " does not lead"; });
}

pid_t PidOf(const std::string& process) {
  const pid_t pid =
      ParseInteger<pid_t>(Trim(ReadFile(ClusterDir() / (process + ".pid")).value_or(""))).value_or(0);
  return ResidentKibOf(pid) > 0 ? pid : 0;  // A zombie has none.
}

void Signal(const std::string& process, int signal) {
  if (const pid_t pid = PidOf(process); pid > 0) kill(pid, signal);
}

int64_t ResidentKib(const std::string& process) { return ResidentKibOf(PidOf(process)); }

testing::AssertionResult AnswersReads(const std::string& replica, const std::string& package) {
  if (replica.starts_with("status"))
    return IsOk(CallRpc(replica, "chandler.status.v1.StatusService/GetStatus", "{}"));
  return IsOk(CallRpc(replica, "chandler.resolver.v1.ResolverService/ListBundles",
                      json::Serialize(json::Object{{"packageName", package}})));
}

}  // namespace chandler::test
