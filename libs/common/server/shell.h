#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "libs/common/base/status.h"
#include "libs/common/kube/config.h"
#include "libs/common/server/security.h"

namespace grpc {
class Channel;
class Service;
}  // namespace grpc

// What every service has: flags, logs, TLS, gRPC health and reflection, probes, metrics and a clean stop.
namespace chandler::server {

// Default loopback ports: gRPC, with probes and metrics on the next one.
inline constexpr int kWatcherPort = 7470;
inline constexpr int kResolverPort = 7472;
inline constexpr int kStatusPort = 7474;

std::string LoopbackAddress(int port);

struct Identity {
  std::string name;     // Such as "chandler-watcher".
  std::string summary;  // For --help.
  int default_port = 0;
  std::vector<access::Rule> rules;
};

struct Offer {
  std::vector<grpc::Service*> services;
  int max_request_bytes = 4 << 20;

  // Why the service is not ready, or OK. Asked several times a second, from any thread.
  std::function<absl::Status()> readiness;

  // Called once the ports are bound, with "HOSTNAME_ADDRESS". No other live process has that name, and
  // a restarted one has it again, so it suits a Lease.
  std::function<void(const std::string& replica)> on_listening;
};

class Shell {
 public:
  Shell(Identity identity, kube::Config kube_config, Security security)
      : identity_(std::move(identity)),
        kube_config_(std::move(kube_config)),
        security_(std::move(security)) {}

  const kube::Config& kube_config() const { return kube_config_; }
  std::string system_namespace() const;
  const access::Guard& guard() const { return *security_.guard; }
  bool serves_tls() const { return security_.pair.has_value(); }

  // Another replica of this service is reached by its address, and shows this one's name.
  enum class Peer { kService, kReplica };

  // A channel to another of our services, which connects when it can and keeps reconnecting.
  std::shared_ptr<grpc::Channel> Dial(const std::string& address, Peer peer = Peer::kService) const;

  // Serves until SIGTERM or SIGINT, and returns once no call is in progress.
  absl::Status Serve(const Offer& offer) const;

 private:
  const Identity identity_;
  const kube::Config kube_config_;
  const Security security_;
};

// The whole of main(). Returns 0 after a clean stop, 2 for bad usage and 1 for any other failure.
int Main(int argc, char** argv, Identity identity, const std::function<absl::Status(const Shell&)>& run);

}  // namespace chandler::server
