#include "services/watcher/feeds.h"

#include <absl/time/clock.h>

#include "libs/common/base/waiting.h"

namespace chandler::watcher {
namespace {

constexpr size_t kMaxViews = 1000;
constexpr int kMaxViewsOfCaller = 400;
constexpr absl::Duration kLinger = absl::Minutes(1);

}  // namespace

Feeds::Feeds(kube::Client& client, const KindMonitor& kinds)
    : client_(client),
      kinds_(kinds),
      made_for_(kMaxViewsOfCaller, "different requests in use"),
      janitor_([this](const std::stop_token& stop) {
        do {
          DropIdle();
        } while (SleepFor(kLinger / 4, stop));
      }) {}

absl::StatusOr<std::shared_ptr<View>> Feeds::Open(const kube::Query& query,
                                                  const kube::Projection& projection,
                                                  const std::string& caller) {
  const absl::MutexLock lock(&mutex_);
  if (const auto feed = feeds_.find(query); feed != feeds_.end()) {
    if (std::shared_ptr<View> view = feed->second.Find(projection)) return view;
  }
  if (views_ == kMaxViews) {
    return absl::ResourceExhaustedError(
        fmt::format("the watcher is serving {} different requests already", kMaxViews));
  }
  ASSIGN_OR_RETURN(Subscription share, made_for_.Take(caller));
  std::shared_ptr<View> view =
      feeds_.try_emplace(query, client_, kinds_, query).first->second.Add(projection, std::move(share));
  ++views_;
  return view;
}

void Feeds::DropIdle() {
  std::map<kube::Query, Feed> idle;  // Destroyed after the lock is released, since that waits for threads.
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(&mutex_);
  views_ = 0;
  for (auto next = feeds_.begin(); next != feeds_.end();) {
    const auto feed = next++;
    const size_t remaining = feed->second.DropIdleViews(now, now - kLinger);
    views_ += remaining;
    if (remaining == 0) idle.insert(feeds_.extract(feed));
  }
}

}  // namespace chandler::watcher
