#include "libs/common/kube/follow.h"

#include <absl/time/clock.h>

#include "libs/common/base/waiting.h"
#include "libs/common/kube/list_watch.h"

namespace chandler::kube {
namespace {

// Short at its longest, because every controller stands still until its watches are back.
constexpr Backoff kFollowBackoff = {absl::Milliseconds(100), absl::Seconds(3)};

// A watch that ends sooner than this counts as failed, so that a server which drops each one at once is
// not asked in a tight loop.
constexpr absl::Duration kShortestHealthyWatch = absl::Seconds(1);

// Some faults, such as a version from before etcd was restored, end only with a new list.
constexpr int kFailuresBeforeList = 8;

enum class Step { kList, kCatchUp, kWatch };

// Only a server that is out of reach or overloaded leaves the position worth keeping.
Step StepAfterWatch(const absl::Status& result, int failures) {
  if (result.ok()) return Step::kWatch;
  const bool may_pass =
      absl::IsUnavailable(result) || absl::IsDeadlineExceeded(result) || absl::IsResourceExhausted(result);
  return may_pass && failures < kFailuresBeforeList ? Step::kCatchUp : Step::kList;
}

}  // namespace

void Follower::AwaitKind(const std::stop_token& stop) { SleepFor(absl::Seconds(1), stop); }

void Follow(Client& client, const Query& query, bool metadata_only, Follower& follower,
            const std::stop_token& stop) {
  const WatchHandlers handlers = {
      .on_open = [&] { follower.OnWatching(); },
      .on_changed = [&](std::string_view json) { return follower.OnChanged(json); },
      .on_deleted = [&](std::string_view json) { return follower.OnDeleted(json); }};
  Step step = Step::kList;
  std::string version;
  int failures = 0;
  while (!stop.stop_requested()) {
    absl::Status result;
    if (step == Step::kList) {
      follower.OnListStart();
      const absl::StatusOr<std::string> listed = ListAll(
          client, query, metadata_only, [&](std::string_view json) { return follower.OnListed(json); }, stop);
      if (listed.ok()) {
        version = *listed;
        follower.OnListEnd(version);
        step = Step::kWatch;
        continue;
      }
      if (absl::IsUnimplemented(listed.status())) {
        follower.AwaitKind(stop);
        continue;
      }
      result = listed.status();
    } else {
      const absl::Time start = absl::Now();
      result =
          (step == Step::kCatchUp ? CatchUp : Watch)(client, query, metadata_only, version, handlers, stop);
      if (absl::Now() - start >= kShortestHealthyWatch) failures = 0;
      step = StepAfterWatch(result, failures);
    }
    if (stop.stop_requested()) return;
    if (!result.ok()) follower.OnFailure(result);
    if (failures > 0) SleepFor(kFollowBackoff.After(failures), stop);
    ++failures;
  }
}

}  // namespace chandler::kube
