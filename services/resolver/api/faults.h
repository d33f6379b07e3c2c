#pragma once

#include <map>
#include <memory>
#include <vector>

#include <absl/synchronization/mutex.h>

#include "services/resolver/api/answers.h"

namespace chandler::api {

// Answers ListFaults, and checks each snapshot only once. Thread-safe.
class FaultLister {
 public:
  absl::Status List(const select::CatalogList& catalogs, const v1::ListFaultsRequest& request,
                    v1::ListFaultsResponse& response) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  using Findings = std::vector<validate::Finding>;

  // The result is good for as long as the snapshot is held.
  const Findings& FindingsOf(const std::shared_ptr<const catalog::Snapshot>& snapshot)
      ABSL_LOCKS_EXCLUDED(mutex_);

  absl::Mutex mutex_;
  std::map<std::weak_ptr<const catalog::Snapshot>, Findings, std::owner_less<>> findings_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::api
