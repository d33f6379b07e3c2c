#pragma once

#include <string>
#include <vector>

#include <absl/time/time.h>

namespace chandler::test {

// Who held the Leases and who wrote, as the API server's audit log has it. A process is known by its account
// and its user agent. It holds its service's Lease from a successful write of it until that write lapses or
// another process makes one.
struct Tenures {
  struct Handover {
    std::string service;
    absl::Duration gap;  // From the last write of the Lease by one process to the first by the next.
  };

  std::vector<Handover> handovers;
  int writes = 0;                   // Refused ones too, but no Leases, dry runs or reviews of callers.
  std::vector<std::string> strays;  // Those of them that arrived while their sender did not hold the Lease.
};

Tenures TenuresSince(absl::Time start);

}  // namespace chandler::test
