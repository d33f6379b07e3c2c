#pragma once

#include <deque>
#include <string>
#include <thread>

#include <absl/synchronization/mutex.h>

#include "libs/common/kube/client.h"

namespace chandler::controller {

struct Event {
  kube::Ref subject;
  std::string subject_uid;
  std::string reason;  // One CamelCase word.
  std::string note;
  bool is_warning = false;
};

// Records Kubernetes Events from a thread of its own. They are for people, so one that cannot be stored
// is dropped, and so is a repeat within five minutes. Thread-safe.
class Events {
 public:
  // `controller` is a name such as "chandler.dev/resolver".
  Events(kube::Client& client, std::string controller);

  // Logs the event too. Never blocks.
  void Record(Event event) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  void Run(const std::stop_token& stop) ABSL_LOCKS_EXCLUDED(mutex_);
  kube::Call CallFor(const Event& event) const;

  kube::Client& client_;
  const std::string controller_;
  absl::Mutex mutex_;
  std::deque<Event> waiting_ ABSL_GUARDED_BY(mutex_);
  StringMap<std::pair<std::string, absl::Time>> latest_ ABSL_GUARDED_BY(mutex_);  // For each subject.
  absl::Time swept_ ABSL_GUARDED_BY(mutex_);  // When `latest_` last lost its old entries.
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread thread_;
};

}  // namespace chandler::controller
