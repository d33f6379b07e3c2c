#include <atomic>
#include <thread>

#include <absl/time/clock.h>

#include "bench/support.h"
#include "chandler/status/v1/status.grpc.pb.h"
#include "libs/common/base/files.h"
#include "tests/support/cluster/channel.h"
#include "tests/support/cluster/objects.h"

namespace chandler::bench {
namespace {

constexpr int kReporters = 50;
constexpr absl::Duration kReportingTime = absl::Seconds(3);

bool SendSuccess(status::v1::StatusService::Stub& stub, int reporter) {
  status::v1::ReportRequest request;
  request.set_cluster_operator("crowd");
  request.set_reporter(fmt::format("R{}", reporter));
  request.set_result(status::v1::RESULT_SUCCESS);
  grpc::ClientContext context;
  status::v1::ReportResponse response;
  return stub.Report(&context, request, &response).ok();
}

// Gives a local cluster the ClusterOperator "crowd", with one stored report from each reporter.
bool GatherCrowd(status::v1::StatusService::Stub& stub) {
  std::string names;
  for (int i = 0; i < kReporters; ++i) names += fmt::format("R{}, ", i);
  const std::string path = test::ClusterDir() / "crowd.yaml";
  if (!WriteFile(path, fmt::format("clusterOperators: [{{name: crowd, reporters: [{}]}}]", names)).ok())
    return false;
  test::Restart("status", "--caller-rate 1000000 --cluster-operators " + path);
  if (!test::Apply(
           "apiVersion: config.openshift.io/v1\nkind: ClusterOperator\nmetadata: {name: crowd}\nspec: {}")
           .ok())
    return false;
  for (int i = 0; i < kReporters; ++i) {
    if (!test::Eventually([&] { return testing::AssertionResult(SendSuccess(stub, i)); })) return false;
  }
  return true;
}

// Each reporter repeats itself as fast as it is answered. The goal is no request to the API server at all.
void FiftyUnchangedReporters(benchmark::State& state) {
  const auto stub = status::v1::StatusService::NewStub(test::ChannelTo("status"));
  if (!GatherCrowd(*stub)) return state.SkipWithError("the first reports were not stored");
  absl::SleepFor(absl::Seconds(1));  // For the Events about those.

  const test::AuditMark mark;
  std::atomic<int> accepted = 0;
  std::atomic<int> refused = 0;
  while (state.KeepRunning()) {
    const absl::Time end = absl::Now() + kReportingTime;
    std::vector<std::jthread> reporters(kReporters);
    for (int i = 0; i < kReporters; ++i) {
      reporters[i] = std::jthread([&, i] {
        while (absl::Now() < end) ++(SendSuccess(*stub, i) ? accepted : refused);
      });
    }
  }
  const auto requests =
      std::ranges::count_if(mark.Work(), [](const std::string& line) { return line.starts_with("status "); });
  if (refused > 0) return state.SkipWithError("reports were refused");
  state.SetLabel(fmt::format("{} reports caused {} API requests (goal 0)", accepted.load(), requests));
}

// NOLINTNEXTLINE(bugprone-*,clang-analyzer-*): Google Benchmark's macro.
BENCHMARK(FiftyUnchangedReporters)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace chandler::bench
