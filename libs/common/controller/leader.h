#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include <absl/synchronization/mutex.h>

#include "libs/common/base/listeners.h"
#include "libs/common/kube/client.h"
#include "libs/common/mirror/mirror.h"

namespace chandler::controller {

// Competes for a Lease, so that one replica of a service writes. Thread-safe.
class Leader {
 public:
  // The Lease has a connection of its own, so that a busy controller cannot delay a renewal. News from
  // `watcher` only makes it look sooner: every decision rests on the API server's own answer.
  Leader(kube::Config config, const mirror::Channel& watcher, std::string ns, std::string lease_name);
  // Releases the Lease: stop the controllers first.
  ~Leader();

  // Takes the Lease at once if it already names `identity`, so no two live processes may share one.
  void Start(std::string identity);

  // Turns false at the renew deadline, without waiting for a failed renewal to return.
  bool holds_lease() const;

  // Whether this replica may write: it holds the Lease and is not suspended. Never blocks.
  bool leading() const { return holds_lease() && !suspended_; }
  void Suspend(bool suspended);

  // The identity of whoever held the Lease when it was last read.
  std::string holder() const ABSL_LOCKS_EXCLUDED(mutex_);

  // Calls `on_change`, which must not block, after `leading` changes and until the result is destroyed.
  [[nodiscard]] Subscription Subscribe(std::function<void()> on_change) {
    return listeners_.Add(std::move(on_change));
  }

 private:
  using Uptime = std::chrono::nanoseconds;

  void Hear(const mirror::Delta& delta) ABSL_LOCKS_EXCLUDED(mutex_);
  void Run(const std::stop_token& stop);
  // Returns whether news of another holder cut it short.
  bool Pause(absl::Duration duration, const std::stop_token& stop) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status Claim(const std::stop_token& stop);
  absl::Status Release();
  absl::Status Observe(const std::stop_token& stop);
  absl::Status Write(bool release, const std::stop_token& stop);
  absl::Status Remember(const absl::StatusOr<std::string>& reply) ABSL_LOCKS_EXCLUDED(mutex_);
  void Announce(bool holding);

  kube::Client client_;
  const kube::Ref ref_;
  std::atomic<Uptime> leading_until_;

  std::atomic<bool> suspended_ = false;

  // For the thread alone.
  std::string identity_;
  kube::Object lease_;  // As last seen; without a uid if there was none.
  Uptime lease_expires_ = {};
  bool announced_ = false;

  mutable absl::Mutex mutex_;
  std::string holder_ ABSL_GUARDED_BY(mutex_);
  std::string heard_version_ ABSL_GUARDED_BY(mutex_);  // The latest from the watcher.
  Uptime heard_at_ ABSL_GUARDED_BY(mutex_) = {};
  bool woken_ ABSL_GUARDED_BY(mutex_) = false;

  Listeners<> listeners_;
  mirror::Mirror mirror_;
  const Subscription news_;
  std::jthread thread_;
};

}  // namespace chandler::controller
