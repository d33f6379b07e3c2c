#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/call.h"
#include "libs/common/kube/config.h"
#include "libs/common/kube/discovery.h"
#include "libs/common/kube/errors.h"
#include "libs/common/kube/object.h"

namespace chandler::kube {

// The Kubernetes API, on a connection of its own. Errors are as in errors.h. Thread-safe.
class Client {
 public:
  // Every write fails, unsent, while `may_write` gives false.
  explicit Client(Config config, std::function<bool()> may_write = {});
  ~Client();

  // Returns the reply's body.
  absl::StatusOr<std::string> Send(Call call);

  // Sends all at once and returns the results in the same order.
  std::vector<absl::StatusOr<std::string>> SendAll(std::vector<Call> calls);

  // Sends a call whose reply is an object.
  absl::StatusOr<Object> Read(Call call, const Projection& projection = {});

  // The same, for the whole reply as a tree.
  absl::StatusOr<json::Value> ReadJson(Call call);

  absl::StatusOr<Resource> Discover(const Gvk& gvk) { return discovery_.Find(gvk); }

  // Asks again, for a kind that may have gone since it was last used.
  absl::StatusOr<Resource> DiscoverAfresh(const Gvk& gvk) {
    discovery_.Forget(gvk);
    return discovery_.Find(gvk);
  }

  // The server's gitVersion, such as "v1.34.3".
  absl::StatusOr<std::string> ServerVersion();

  // The request that `call` would be, with its credentials, for a protocol that takes the connection over.
  absl::StatusOr<http::Request> Prepare(Call call);

 private:
  absl::StatusOr<http::Request> ToRequest(Call& call);

  const std::function<bool()> may_write_;
  const std::unique_ptr<Connection> connection_;
  Discovery discovery_;
};

}  // namespace chandler::kube
