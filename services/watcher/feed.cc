#include "services/watcher/feed.h"

#include <spdlog/spdlog.h>

#include "libs/common/base/waiting.h"
#include "services/watcher/secrets.h"

namespace chandler::watcher {
namespace {

// Discovery trails a CRD's last event by milliseconds, or by seconds when there are several API servers.
constexpr Backoff kDiscoveryBackoff = {absl::Milliseconds(25), absl::InfiniteDuration()};
constexpr int kDiscoveryAttempts = 8;
constexpr int kDiscoveryAttemptsAtRest = 5;  // In a group where nothing has happened lately.

}  // namespace

Feed::Feed(kube::Client& client, const KindMonitor& kinds, kube::Query query)
    : client_(client),
      kinds_(kinds),
      query_(std::move(query)),
      count_("chandler_watcher_upstream_watches", "Sets of objects followed on the API server for callers.",
             {"starting", "current", "stale", "absent", "refused"}),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Feed::~Feed() {
  thread_.request_stop();
  const absl::MutexLock lock(&mutex_);
  needs_round_ = true;
  round_.request_stop();
}

std::shared_ptr<View> Feed::Find(const kube::Projection& projection) {
  const absl::MutexLock lock(&mutex_);
  const auto found = slots_.find(projection);
  if (found == slots_.end()) return nullptr;
  // A refusal lapses with its view, so callers who keep asking must not keep it alive.
  const bool refused = round_.stop_requested() && !needs_round_;
  if (!refused) found->second.last_held = absl::InfiniteFuture();
  return found->second.view;
}

std::shared_ptr<View> Feed::Add(const kube::Projection& projection, Subscription share) {
  const absl::MutexLock lock(&mutex_);
  needs_round_ = true;
  round_.request_stop();
  Slot& slot = slots_[projection];
  slot.share = std::move(share);
  return slot.view;
}

size_t Feed::DropIdleViews(absl::Time now, absl::Time cutoff) {
  const absl::MutexLock lock(&mutex_);
  for (auto& [projection, slot] : slots_) {
    slot.last_held = slot.view.use_count() == 1 ? std::min(slot.last_held, now) : absl::InfiniteFuture();
  }
  std::erase_if(slots_, [&](const auto& entry) { return entry.second.last_held < cutoff; });
  return slots_.size();
}

void Feed::Run(const std::stop_token& stop) {
  while (true) {
    bool metadata_only = true;
    std::stop_token round;
    {
      const absl::MutexLock lock(&mutex_, absl::Condition(&needs_round_));
      if (stop.stop_requested()) return;
      needs_round_ = false;
      round_ = {};
      round = round_.get_token();
      for (auto& [projection, slot] : slots_) {
        slot.is_fed = true;
        metadata_only = metadata_only && projection.fields.empty();
      }
    }
    kube::Follow(client_, query_, metadata_only, *this, round);
  }
}

void Feed::ForEachView(const std::function<void(View&)>& act) {
  const absl::MutexLock lock(&mutex_);
  for (const auto& [projection, slot] : slots_) {
    if (slot.is_fed) act(*slot.view);
  }
}

absl::Status Feed::Distribute(std::string_view json, const std::function<void(View&, kube::Object)>& act) {
  static prometheus::Counter& received =
      metrics::Counters("chandler_watcher_upstream_objects_total", "Objects received in lists and watches.")
          .Add({});
  received.Increment();
  const absl::MutexLock lock(&mutex_);
  for (const auto& [projection, slot] : slots_) {
    if (!slot.is_fed) continue;
    ASSIGN_OR_RETURN(kube::Object object, kube::ReadObject(json, projection));
    if (IsSecret(query_.gvk)) RedactSecret(object);
    if (query_.gvk.Is("", "ConfigMap")) object.annotations.erase(kube::kLastAppliedAnnotation);
    act(*slot.view, std::move(object));
  }
  return absl::OkStatus();
}

void Feed::OnListStart() {
  const uint64_t epoch = kinds_.Epoch(query_.gvk.group);
  if (std::exchange(epoch_, epoch) != epoch) misses_ = 0;
  ForEachView(&View::StartList);
}

absl::Status Feed::OnListed(std::string_view json) { return Distribute(json, &View::AddListed); }

void Feed::OnListEnd(std::string_view resource_version) {
  misses_ = 0;
  count_.Set("current");
  ForEachView([&](View& view) { view.EndList(resource_version); });
}

void Feed::OnWatching() {
  last_failure_ = absl::OkStatus();
  count_.Set("current");
  ForEachView(&View::MarkCurrent);
}

absl::Status Feed::OnChanged(std::string_view json) { return Distribute(json, &View::Put); }

absl::Status Feed::OnDeleted(std::string_view json) { return Distribute(json, &View::Remove); }

void Feed::OnFailure(const absl::Status& cause) {
  if (std::exchange(last_failure_, cause).code() != cause.code()) {
    spdlog::info("cannot follow {}: {}", query_.gvk.kind, cause);
  }
  count_.Set(absl::IsInvalidArgument(cause) ? "refused" : "stale");
  if (!absl::IsInvalidArgument(cause))
    return ForEachView([&](View& view) { view.MarkStale(Message(cause)); });
  ForEachView([&](View& view) { view.Refuse(cause); });
  const absl::MutexLock lock(&mutex_);
  round_.request_stop();  // Asking again would get the same answer.
}

void Feed::AwaitKind(const std::stop_token& stop) {
  count_.Set("absent");
  ForEachView(&View::MarkAbsent);
  const bool keep_trying =
      ++misses_ <= (kinds_.HasStirred(query_.gvk.group) ? kDiscoveryAttempts : kDiscoveryAttemptsAtRest);
  kinds_.AwaitChange(query_.gvk.group, epoch_,
                     keep_trying ? kDiscoveryBackoff.After(misses_) : absl::InfiniteDuration(), stop);
}

}  // namespace chandler::watcher
