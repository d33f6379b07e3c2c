#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "libs/common/kube/client.h"

namespace chandler::tunnel {

// Carries one connection to a pod's port through the API server, as `kubectl port-forward` does, on a
// thread of its own. Thread-safe.
class Tunnel {
 public:
  // Needs `get` and `create` on pods/portforward. A refusal is as in kube/errors.h.
  static absl::StatusOr<std::unique_ptr<Tunnel>> Open(kube::Client& client, const kube::Ref& pod,
                                                      int64_t port);

  virtual ~Tunnel() = default;

  // A Unix socket in a folder that only this user can enter. It takes one connection, and is then removed.
  virtual const std::filesystem::path& entrance() const = 0;

  // Why the far end has closed; empty while it has not.
  virtual std::string failure() const = 0;
};

}  // namespace chandler::tunnel
