#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "libs/common/access/credential.h"
#include "libs/common/access/right.h"
#include "libs/common/base/listeners.h"
#include "libs/common/kube/config.h"

namespace chandler::access {

// Lets callers do what Kubernetes would let them, within limits for each. Thread-safe.
class Guard {
 public:
  struct Options {
    std::vector<Rule> rules;
    int calls_per_second = 0;
    int streams = 0;
    absl::Duration recheck_period;
  };

  Guard();  // Lets everybody do everything, as a user without a name.
  Guard(kube::Config config, Options options);
  ~Guard();

  // Applies the rule for `method` and the rate limit. It never blocks: `done` is called once, on this thread
  // if the answers are at hand.
  void Admit(Credential credential, std::string_view method,
             const std::function<void(const absl::Status&)>& done) const;

  // For a call that was admitted. It may block.
  absl::StatusOr<kube::User> Require(const Credential& credential, const Right& right) const;

  // For a call that was admitted, to count what it takes. Never blocks.
  std::string NameOf(const Credential& credential) const;

  // What a stream needs. It may block, and may outlive the stream.
  using Needs = std::function<absl::StatusOr<std::vector<Right>>()>;

  // Counts a stream, and checks its caller now and every period, for as long as the result is kept.
  // `on_verdict` hears the first verdict and any later refusal, on any thread, and must not block. Never
  // blocks.
  [[nodiscard]] Subscription Attend(Credential credential, Needs needs,
                                    std::function<void(const absl::Status&)> on_verdict) const;

 private:
  class Checks;
  std::unique_ptr<Checks> checks_;  // Null if there are none.
};

}  // namespace chandler::access
