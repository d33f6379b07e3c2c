#include "bench/fleet/meter.h"

#include "bench/process.h"
#include "tests/support/cluster/cluster.h"

namespace chandler::bench {
namespace {

constexpr absl::Duration kSample = absl::Milliseconds(100);
constexpr absl::Duration kBusy = absl::Milliseconds(25);  // Of CPU time, within one sample.

const std::vector<std::string> kApiServer = {"kube-apiserver"};

std::string KindOfRequest(const json::Value& event) {
  const std::string_view resource = json::Text(event, "objectRef.resource");
  const std::string_view subresource = json::Text(event, "objectRef.subresource");
  return fmt::format(
      "{} {}{}{}{}", json::Text(event, "verb"), resource.empty() ? "discovery" : resource,
      subresource.empty() ? "" : "/", subresource,
      json::Text(event, "requestURI").find("dryRun=") == std::string_view::npos ? "" : " (dry run)");
}

// Reviews are created, but nothing is stored.
bool IsWrite(const json::Value& event) {
  const std::string_view verb = json::Text(event, "verb");
  return verb != "get" && verb != "list" && verb != "watch" &&
         !json::Text(event, "objectRef.resource").ends_with("reviews") &&
         json::Text(event, "objectRef.subresource") != "token" &&
         !KindOfRequest(event).ends_with("(dry run)");
}

}  // namespace

Meter::Meter(std::vector<std::string> processes)
    : processes_(std::move(processes)),
      own_cpu_(ReadCpu(processes_)),
      api_cpu_(ReadCpu(kApiServer)),
      audit_(test::ClusterDir() / "audit.log", std::ios::ate) {}

Meter::CpuByPid Meter::ReadCpu(const std::vector<std::string>& processes) {
  CpuByPid times;
  for (const std::string& name : processes) {
    const int pid = PidOf(name);
    times[pid] = CpuTimeOf(pid);
  }
  return times;
}

// A process that has been restarted counts from its birth.
absl::Duration Meter::Growth(const CpuByPid& from, const CpuByPid& to) {
  absl::Duration total;
  for (const auto& [pid, used] : to)
    total += used - (from.contains(pid) ? from.at(pid) : absl::ZeroDuration());
  return total;
}

void Meter::CountNewRequests() {
  audit_.clear();
  for (std::string part; std::getline(audit_, part);) {
    unfinished_line_ += part;
    if (audit_.eof()) return;
    const json::Value event = json::Parse(std::exchange(unfinished_line_, {})).value_or(nullptr);
    const bool is_watch = json::Text(event, "verb") == "watch";
    if (json::Text(event, "stage") != (is_watch ? "ResponseStarted" : "ResponseComplete") ||
        json::Text(event, "objectRef.resource") == "leases")
      continue;
    ++requests_[KindOfRequest(event)];
    writes_ += IsWrite(event) ? 1 : 0;
    absl::Time at;
    absl::ParseTime(absl::RFC3339_full, ToAbsl(json::Text(event, "stageTimestamp")), &at, nullptr);
    last_work_ = std::max(last_work_, at);
  }
}

json::Object Meter::Finish(absl::Duration lull, std::optional<absl::Time> done) {
  CpuByPid own = ReadCpu(processes_);
  CpuByPid api = ReadCpu(kApiServer);
  absl::Time api_busy = absl::Now();
  // The API server has bursts of its own, so a lull as long as theirs might never come.
  while (absl::Now() < std::max(last_work_ + lull, api_busy + 5 * kSample)) {
    absl::SleepFor(kSample);
    const CpuByPid own_before = std::exchange(own, ReadCpu(processes_));
    const CpuByPid api_before = std::exchange(api, ReadCpu(kApiServer));
    if (Growth(own_before, own) > kBusy) last_work_ = absl::Now();
    if (Growth(api_before, api) > kBusy) api_busy = absl::Now();
    CountNewRequests();
  }
  int total = 0;
  json::Object by_kind;
  for (const auto& [kind, count] : requests_) {
    total += count;
    by_kind[kind] = count;
  }
  return {{"ms", absl::ToDoubleMilliseconds(done.value_or(last_work_) - start_)},
          {"cpuMs", absl::ToDoubleMilliseconds(Growth(own_cpu_, own))},
          {"apiCpuMs", absl::ToDoubleMilliseconds(Growth(api_cpu_, api))},
          {"requests", total},
          {"writes", writes_},
          {"byKind", std::move(by_kind)}};
}

}  // namespace chandler::bench
