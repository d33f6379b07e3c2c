#pragma once

#include <memory>
#include <vector>

#include "libs/common/access/right.h"
#include "libs/common/kube/client.h"
#include "services/watcher/view.h"

namespace chandler::watcher {

// What the API server would ask of somebody who lists and watches a query, for one stream. A kind that it
// does not serve has no resource to ask about, and takes the rights to see CRDs come and go. Thread-safe.
class WatchRights {
 public:
  WatchRights(std::shared_ptr<kube::Client> client, kube::Query query)
      : client_(std::move(client)), query_(std::move(query)) {}

  // It may block. After the first time, it asks the API server nothing while the kind is absent.
  absl::StatusOr<std::vector<access::Right>> Get() ABSL_LOCKS_EXCLUDED(mutex_);

  // Notes the stream's view. False if the caller may learn only that the kind is absent.
  bool Open(std::weak_ptr<const View> view) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const std::shared_ptr<kube::Client> client_;
  const kube::Query query_;
  absl::Mutex mutex_;
  std::optional<access::Right> list_ ABSL_GUARDED_BY(mutex_);
  bool began_absent_ ABSL_GUARDED_BY(mutex_) = false;
  std::weak_ptr<const View> view_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler::watcher
