#include "libs/common/mirror/store.h"

#include <absl/time/clock.h>

#include "chandler/watcher/v1/watcher.pb.h"
#include "libs/common/kube/names.h"
#include "libs/common/metrics/metrics.h"
#include "libs/common/mirror/wire.h"

namespace chandler::mirror {
namespace {

std::string KeyOf(std::string_view ns, std::string_view name) { return fmt::format("{}/{}", ns, name); }

template <typename Map>
std::vector<kube::ObjectPtr> ValuesOf(const Map& map) {
  std::vector<kube::ObjectPtr> values;
  values.reserve(map.size());
  for (const auto& [key, object] : map) values.push_back(object);
  return values;
}

}  // namespace

State Store::state() const {
  const absl::ReaderMutexLock lock(&mutex_);
  return state_;
}

std::string Store::problem() const {
  const absl::ReaderMutexLock lock(&mutex_);
  return problem_;
}

kube::ObjectPtr Store::Find(std::string_view name, std::string_view ns) const {
  const std::string key = KeyOf(ns, name);
  const absl::ReaderMutexLock lock(&mutex_);
  const auto found = objects_.find(key);
  return found == objects_.end() ? nullptr : found->second;
}

std::vector<kube::ObjectPtr> Store::All() const {
  const absl::ReaderMutexLock lock(&mutex_);
  return ValuesOf(objects_);
}

std::vector<kube::ObjectPtr> Store::Indexed(std::string_view value) const {
  const absl::ReaderMutexLock lock(&mutex_);
  const auto found = index_.find(value);
  return found == index_.end() ? std::vector<kube::ObjectPtr>() : ValuesOf(found->second);
}

bool Store::AwaitSynced(absl::Duration patience) const {
  const auto synced = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return state_ != State::kUnsynced; };
  const absl::ReaderMutexLock lock(&mutex_);
  return mutex_.AwaitWithTimeout(absl::Condition(&synced), patience);
}

bool Store::AwaitVersion(std::string_view resource_version, absl::Duration patience) const {
  const auto seen = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return HasSeen(resource_version); };
  const absl::ReaderMutexLock lock(&mutex_);
  return mutex_.AwaitWithTimeout(absl::Condition(&seen), patience);
}

bool Store::HasSeen(std::string_view resource_version) const {
  return state_ == State::kAbsent || kube::IsAtLeast(resource_version_, resource_version);
}

void Store::Expect(std::string resource_version) const {
  const absl::MutexLock lock(&mutex_);
  expected_.emplace_back(std::move(resource_version), absl::Now());
  TimeArrivals();
}

void Store::TimeArrivals() const {
  static prometheus::Histogram& lag =
      metrics::Histograms("chandler_watch_lag_seconds",
                          "From the answer to a write until the watcher's stream shows it.")
          .Add({}, std::vector{0.001, 0.005, 0.025, 0.1, 0.5, 1.0, 2.5, 5.0, 10.0, 60.0});
  std::erase_if(expected_, [this](const auto& write) ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    if (!HasSeen(write.first)) return false;
    lag.Observe(absl::ToDoubleSeconds(absl::Now() - write.second));
    return true;
  });
}

std::vector<Delta> Store::Take(const watcher::v1::WatchResponse& response) {
  std::vector<Delta> deltas;
  const absl::MutexLock lock(&mutex_);
  if (response.starts_snapshot()) {
    arriving_.clear();
    is_snapshot_ = true;
    state_ = State::kUnsynced;
  }
  for (const watcher::v1::Change& change : response.changes()) {
    arriving_[KeyOf(change.metadata().namespace_(), change.metadata().name())] =
        change.deleted() ? nullptr : std::make_shared<kube::Object>(Decode(change));
  }
  if (response.state() == watcher::v1::STATE_LOADING) return deltas;
  AdoptArrived(deltas);
  problem_ = response.detail();
  state_ = response.state() == watcher::v1::STATE_ABSENT ? State::kAbsent : State::kUnsynced;
  if (response.state() == watcher::v1::STATE_CURRENT) {
    state_ = State::kCurrent;
    resource_version_ = response.resource_version();
  }
  TimeArrivals();
  return deltas;
}

void Store::Disconnect(std::string cause) {
  const absl::MutexLock lock(&mutex_);
  state_ = State::kUnsynced;
  problem_ = std::move(cause);
  arriving_.clear();
  is_snapshot_ = false;
}

void Store::AdoptArrived(std::vector<Delta>& deltas) {
  Objects arrived = std::exchange(arriving_, {});
  if (std::exchange(is_snapshot_, false)) {
    for (const auto& [key, object] : objects_) arrived.try_emplace(key, nullptr);
  }
  for (auto& [key, object] : arrived) Put(key, std::move(object), deltas);
}

void Store::Put(const std::string& key, kube::ObjectPtr object, std::vector<Delta>& deltas) {
  const auto found = objects_.find(key);
  kube::ObjectPtr before = found == objects_.end() ? nullptr : found->second;
  if (!before && !object) return;
  if (before && object && before->uid == object->uid && before->resource_version == object->resource_version)
    return;
  if (before && indexer_) {
    const auto bucket = index_.find(indexer_(*before));
    bucket->second.erase(key);
    if (bucket->second.empty()) index_.erase(bucket);
  }
  if (object) {
    objects_[key] = object;
    if (indexer_) index_[indexer_(*object)][key] = object;
  } else {
    objects_.erase(found);
  }
  deltas.push_back({std::move(before), std::move(object)});
}

}  // namespace chandler::mirror
