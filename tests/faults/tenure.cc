#include "tests/faults/tenure.h"

#include <fstream>
#include <map>

#include "libs/common/base/clock.h"
#include "tests/support/cluster/cluster.h"

namespace chandler::test {
namespace {

constexpr absl::Duration kTerm = absl::Seconds(15);

struct AuditedWrite {
  absl::Time received;
  std::string service;
  std::string process;
  std::string request;
  bool is_lease = false;
};

std::vector<AuditedWrite> ReadAuditedWrites() {
  std::vector<AuditedWrite> writes;
  std::ifstream log(ClusterDir() / "audit.log");
  for (std::string line; std::getline(log, line);) {
    const json::Value event = json::Parse(line).value_or(nullptr);  // A kill may have cut it short.
    const std::string_view verb = json::Text(event, "verb");
    const std::string_view uri = json::Text(event, "requestURI");
    const std::string_view resource = json::Text(event, "objectRef.resource");
    if (event.is_null() || verb == "get" || verb == "list" || verb == "watch" ||
        resource.ends_with("reviews") || uri.find("dryRun=") != std::string_view::npos)
      continue;
    const bool is_lease = resource == "leases";
    if (is_lease && json::Integer(event, "responseStatus.code") / 100 != 2) continue;
    writes.push_back(
        {ParseTimestamp(json::Text(event, "requestReceivedTimestamp")).value_or(absl::InfiniteFuture()),
         std::string(Split(json::Text(event, "user.username"), '-').back()),
         std::string(json::Text(event, "userAgent")), fmt::format("{} {}", verb, uri), is_lease});
  }
  std::ranges::sort(writes, {}, &AuditedWrite::received);
  return writes;
}

}  // namespace

Tenures TenuresSince(absl::Time start) {
  Tenures tenures;
  std::map<std::string, AuditedWrite> renewals;  // The latest of each service.
  for (const AuditedWrite& write : ReadAuditedWrites()) {
    AuditedWrite& renewal = renewals[write.service];
    const absl::Duration age = write.received - renewal.received;
    const bool by_holder = write.process == renewal.process;
    if (write.is_lease) {
      if (write.received >= start && !by_holder) tenures.handovers.push_back({write.service, age});
      renewal = write;
    } else if (write.received >= start) {
      ++tenures.writes;
      if (by_holder && age < kTerm) continue;
      tenures.strays.push_back(fmt::format("{} {} {}: {}, {} after {} wrote the Lease",
                                           FormatMicroTime(write.received), write.service, write.process,
                                           write.request, absl::FormatDuration(age), renewal.process));
    }
  }
  return tenures;
}

}  // namespace chandler::test
