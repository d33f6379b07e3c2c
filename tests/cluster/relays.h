#pragma once

#include <atomic>
#include <string>
#include <thread>

#include <absl/synchronization/mutex.h>

#include "tests/support/base/port.h"

namespace chandler::test {

// A server on a loopback port that passes each connection on to another loopback port.
class Relay {
 public:
  enum Protocol {
    kKubelet,  // Port forwarding over TLS and WebSocket, with the test cluster's certificate.
    kProxy,    // HTTP CONNECT.
  };

  // With a `far_port`, a proxy leads every connection there, whatever it is asked for.
  explicit Relay(Protocol protocol, uint16_t far_port = 0);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();  // Its clients must have gone.

  int port() const { return listener_.port(); }
  int connections() const { return connections_; }
  // The "HOST:PORT" that a proxy was last asked for.
  std::string last_target() const ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  void ServeAsProxy(int descriptor, uint16_t far_port) ABSL_LOCKS_EXCLUDED(mutex_);

  const StalledPort listener_;
  mutable absl::Mutex mutex_;
  std::string last_target_ ABSL_GUARDED_BY(mutex_);
  std::atomic<int> connections_ = 0;
  std::jthread thread_;
};

}  // namespace chandler::test
