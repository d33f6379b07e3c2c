#pragma once

#include <functional>

#include "cli/cluster.h"

// Waits for Chandler to act on a change, with a progress display on standard error.
namespace chandler::cli {

inline const Option kTimeout = {
    .name = "--timeout",
    .value = "DURATION",
    .help = "Wait this long, even while Chandler retries; 0 for no limit (default 5m)"};
inline const Option kNoWait = {.name = "--no-wait", .help = "Return once the change is stored"};

struct Progress {
  enum State {
    kUnderWay,
    kSlow,    // Under way, for a reason that the user should read in full.
    kHeldUp,  // By something that Chandler cannot mend.
    kDone,
    kFailed,
  } state = kUnderWay;
  std::string text;
};

// How far a ClusterExtension is from what its spec and annotations ask for. `written` is the object as our
// write returned it, so that a failure from before the write is not taken for its outcome.
Progress ProgressOf(const json::Value& extension, const json::Value& written);

// Fails if --timeout is malformed. Call it before the change.
absl::Status CheckWaitOptions(const Invocation& invocation);

// Looks until the work is done. FailedPrecondition, with the last text, if it fails, outlasts --timeout, or
// without that option stays held up by one cause for 10 seconds. An API server that is away is waited for.
absl::Status AwaitProgress(const Invocation& invocation, std::string_view subject,
                           const std::function<absl::StatusOr<Progress>()>& look);

// Waits until the ClusterExtension that a write returned has settled, and returns it as it then is.
// With --no-wait it returns `written`. Given a `version`, to settle at another is to be held up.
absl::StatusOr<json::Value> AwaitSettled(const Invocation& invocation, kube::Client& client,
                                         const json::Value& written, std::string_view version = {});

}  // namespace chandler::cli
