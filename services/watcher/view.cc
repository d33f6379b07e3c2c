#include "services/watcher/view.h"

#include <random>

#include "chandler/watcher/v1/watcher.pb.h"
#include "libs/common/mirror/wire.h"

namespace chandler::watcher {
namespace {

std::string RandomId() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}-", entropy(), entropy(), entropy());
}

std::string KeyOf(const kube::Object& object) { return fmt::format("{}/{}", object.ns, object.name); }

}  // namespace

View::View(Limits limits) : limits_(limits), id_(RandomId()) {}

View::Entry View::EntryFor(kube::Object object) {
  Entry entry = {KeyOf(object), object.resource_version};
  v1::WatchResponse response;
  mirror::Encode(std::move(object), *response.add_changes());
  entry.encoded = response.SerializeAsString();
  return entry;
}

void View::StartList() {
  const absl::MutexLock lock(&mutex_);
  listed_.clear();
}

void View::AddListed(kube::Object object) {
  Entry entry = EntryFor(std::move(object));
  const absl::MutexLock lock(&mutex_);
  listed_[entry.key] = std::move(entry);
}

void View::EndList(std::string_view resource_version) {
  Write([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    AdoptList();
    resource_version_ = resource_version;
    ++last_state_;  // A reader may be waiting for this version, even though nothing that it holds changed.
    SetUpstream(Upstream::kCurrent);
  });
}

void View::Put(kube::Object object) {
  Entry entry = EntryFor(std::move(object));
  Write([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    resource_version_ = entry.resource_version;
    Record(std::move(entry));
  });
}

void View::Remove(const kube::Object& object) {
  Write([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    resource_version_ = object.resource_version;
    Bury(KeyOf(object));
  });
}

void View::MarkCurrent() {
  Write([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { SetUpstream(Upstream::kCurrent); });
}

void View::MarkStale(std::string_view cause) {
  Write([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { SetUpstream(Upstream::kStale, cause); });
}

void View::MarkAbsent() {
  Write([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    listed_.clear();
    AdoptList();
    SetUpstream(Upstream::kAbsent);
  });
}

void View::Refuse(absl::Status cause) {
  Write([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { refusal_ = std::move(cause); });
}

void View::Write(const std::function<void()>& change) {
  {
    const absl::MutexLock lock(&mutex_);
    change();
  }
  readers_.Notify();
}

void View::Record(Entry entry) {
  uint64_t& place = places_[entry.key];
  entries_.erase(place);
  place = ++last_change_;
  entries_.emplace_hint(entries_.end(), place, std::move(entry));
}

void View::Bury(const std::string& key) {
  const size_t slash = key.find('/');
  v1::WatchResponse response;
  v1::Change& change = *response.add_changes();
  change.set_deleted(true);
  change.mutable_metadata()->set_namespace_(key.substr(0, slash));
  change.mutable_metadata()->set_name(key.substr(slash + 1));
  Record({.key = key, .encoded = response.SerializeAsString()});

  tombstones_.push_back(last_change_);
  if (tombstones_.size() <= limits_.tombstones) return;
  // The oldest is gone already if its object came back.
  if (auto oldest = entries_.extract(tombstones_.front())) {
    places_.erase(oldest.mapped().key);
    last_forgotten_ = oldest.key();
  }
  tombstones_.pop_front();
}

void View::AdoptList() {
  StringMap<Entry> listed = std::exchange(listed_, {});
  std::vector<std::string> vanished;
  for (const auto& [place, entry] : entries_) {
    const auto found = listed.find(entry.key);
    if (found == listed.end()) {
      if (!entry.resource_version.empty()) vanished.push_back(entry.key);
    } else if (found->second.resource_version == entry.resource_version) {
      listed.erase(found);
    }
  }
  for (const std::string& key : vanished) Bury(key);
  for (auto& [key, entry] : listed) Record(std::move(entry));
  has_content_ = true;
  refusal_ = absl::OkStatus();
}

void View::SetUpstream(Upstream upstream, std::string_view detail) {
  if (upstream == upstream_ && detail == detail_) return;
  upstream_ = upstream;
  detail_ = detail;
  ++last_state_;
}

bool View::is_absent() const {
  const absl::ReaderMutexLock lock(&mutex_);
  return upstream_ == Upstream::kAbsent;
}

View::Cursor View::Open(std::string_view resume_token) const {
  if (!resume_token.starts_with(id_)) return {};
  const std::optional<uint64_t> seen = ParseInteger<uint64_t>(resume_token.substr(id_.size()));
  const absl::ReaderMutexLock lock(&mutex_);
  if (!seen || *seen > last_change_) return {};
  return {.changes_seen = *seen, .deletions_seen = *seen, .needs_snapshot = false};
}

absl::StatusOr<std::string> View::Next(Cursor& cursor) const {
  const absl::ReaderMutexLock lock(&mutex_);
  RETURN_IF_ERROR(refusal_);
  if (cursor.only_absence) {
    if (has_content_ && upstream_ != Upstream::kAbsent)
      return absl::UnavailableError(
          "the kind may have appeared; call again, so that your rights to it are checked");
    cursor.deletions_seen = last_change_;
  }
  v1::WatchResponse header;
  if (has_content_ && (cursor.needs_snapshot || cursor.deletions_seen < last_forgotten_)) {
    cursor = {.deletions_seen = last_change_, .needs_snapshot = false, .only_absence = cursor.only_absence};
    header.set_starts_snapshot(true);
  }
  if (cursor.changes_seen == last_change_ && cursor.state_seen == last_state_) return "";

  std::string batch;
  auto entry = entries_.upper_bound(cursor.changes_seen);
  for (; entry != entries_.end() && batch.size() < limits_.batch_bytes; ++entry) {
    const bool is_tombstone = entry->second.resource_version.empty();
    if (!is_tombstone || entry->first > cursor.deletions_seen) batch += entry->second.encoded;
    cursor.changes_seen = entry->first;
  }
  if (entry == entries_.end()) {
    cursor.changes_seen = last_change_;
    cursor.state_seen = last_state_;
    const bool is_current = upstream_ == Upstream::kCurrent;
    header.set_state(is_current                       ? v1::STATE_CURRENT
                     : upstream_ == Upstream::kAbsent ? v1::STATE_ABSENT
                                                      : v1::STATE_STALE);
    header.set_detail(detail_);
    if (is_current) header.set_resource_version(resource_version_);
    if (has_content_) header.set_resume_token(id_ + std::to_string(last_change_));
  } else {
    header.set_state(v1::STATE_LOADING);
  }
  cursor.deletions_seen = std::max(cursor.deletions_seen, cursor.changes_seen);
  header.AppendToString(&batch);
  return batch;
}

}  // namespace chandler::watcher
