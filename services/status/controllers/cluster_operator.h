#pragma once

#include <string>
#include <string_view>

#include <absl/synchronization/mutex.h>

#include "libs/common/controller/events.h"
#include "libs/common/kube/client.h"
#include "libs/common/mirror/mirror.h"
#include "libs/common/reporter/health.h"
#include "services/status/aggregate/aggregate.h"

namespace chandler::status {

// Reads and writes the status of one ClusterOperator. Thread-safe; calls take turns, and may wait for the
// API server. They give NotFound while the object does not exist, and Unavailable for any other failure.
//
// It keeps working while the mirror is stale, since a dead watcher is what it most needs to report. That
// is safe because every write carries the version that it was worked out from.
class ClusterOperator {
 public:
  ClusterOperator(aggregate::Settings settings, const mirror::Mirror& mirror, kube::Client& client,
                  controller::Events& events)
      : settings_(std::move(settings)), mirror_(mirror), client_(client), events_(events) {}

  const aggregate::Settings& settings() const { return settings_; }

  // Stores the reporter's conditions, without a request if they are stored already.
  absl::Status Store(const std::string& reporter, const reporter::Health& health,
                     aggregate::Hearing::Contact contact) ABSL_LOCKS_EXCLUDED(mutex_);

  // Stores what the check of the installed operators found; nullopt if it does not apply.
  absl::Status StoreCompatibility(const std::optional<conditions::Condition>& finding)
      ABSL_LOCKS_EXCLUDED(mutex_);

  // Brings the top-level conditions and the version up to date, and returns when to do so again. Silence
  // before `leading_since` is held against nobody.
  absl::StatusOr<absl::Time> Aggregate(absl::Time leading_since) ABSL_LOCKS_EXCLUDED(mutex_);

  absl::StatusOr<aggregate::Stored> Read() ABSL_LOCKS_EXCLUDED(mutex_);

  // The newest status that is known without asking the API server, if any is. Never waits for a write.
  std::optional<aggregate::Stored> Peek() const ABSL_LOCKS_EXCLUDED(peek_mutex_);

  // Listeners hear when Read may give something new.
  Listeners<>& changes() { return changes_; }

 private:
  void RecordChanges(const aggregate::Stored& before) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Makes `object_` and `stored_` the newest state that is known.
  absl::Status Refresh() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Send(kube::Call call) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Remember(kube::ObjectPtr object) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Applies what `intent` gives, asking it again if someone else wrote first.
  absl::Status Write(const std::string& field_manager, const std::function<aggregate::Stored()>& intent)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const aggregate::Settings settings_;
  const mirror::Mirror& mirror_;
  kube::Client& client_;
  controller::Events& events_;
  Listeners<> changes_;

  absl::Mutex mutex_;
  kube::ObjectPtr object_ ABSL_GUARDED_BY(mutex_);    // May be ahead of the mirror. Null if there is none.
  aggregate::Stored stored_ ABSL_GUARDED_BY(mutex_);  // The status of `object_`.
  bool must_read_ ABSL_GUARDED_BY(mutex_) = false;    // A failed write may have landed, or lost to another.
  aggregate::Hearing hearing_ ABSL_GUARDED_BY(mutex_);

  mutable absl::Mutex peek_mutex_ ABSL_ACQUIRED_AFTER(mutex_);
  kube::ObjectPtr peeked_ ABSL_GUARDED_BY(peek_mutex_);  // The same as `object_`.
};

}  // namespace chandler::status
