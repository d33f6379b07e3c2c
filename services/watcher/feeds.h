#pragma once

#include <map>
#include <memory>
#include <thread>

#include "libs/common/access/quota.h"
#include "services/watcher/feed.h"

namespace chandler::watcher {

// Every upstream watch, shared by all who ask for the same objects. Thread-safe.
class Feeds {
 public:
  Feeds(kube::Client& client, const KindMonitor& kinds);

  // The view is fed while somebody holds it and for a minute more, so that a caller can resume.
  // Never blocks. ResourceExhausted if it would be one view too many, in all or of those made for `caller`.
  absl::StatusOr<std::shared_ptr<View>> Open(const kube::Query& query, const kube::Projection& projection,
                                             const std::string& caller) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  void DropIdle() ABSL_LOCKS_EXCLUDED(mutex_);

  kube::Client& client_;
  const KindMonitor& kinds_;
  access::Quota made_for_;
  absl::Mutex mutex_;
  std::map<kube::Query, Feed> feeds_ ABSL_GUARDED_BY(mutex_);
  size_t views_ ABSL_GUARDED_BY(mutex_) = 0;
  std::jthread janitor_;
};

}  // namespace chandler::watcher
