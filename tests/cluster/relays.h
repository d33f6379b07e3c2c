#pragma once

#include <atomic>
#include <string>
#include <thread>

namespace chandler::test {

// A server on a loopback port that passes each connection on to another loopback port.
class Relay {
 public:
  enum Protocol {
    kKubelet,  // Port forwarding over TLS and WebSocket, with the test cluster's certificate.
    kProxy,    // HTTP CONNECT.
  };

  explicit Relay(Protocol protocol);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();  // Its clients must have gone.

  int port() const { return port_; }
  int connections() const { return connections_; }

 private:
  const int listener_;
  int port_ = 0;
  std::atomic<int> connections_ = 0;
  std::jthread thread_;
};

}  // namespace chandler::test
