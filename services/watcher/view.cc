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

View::Entry::Entry(std::string_view key, std::string_view resource_version, const v1::WatchResponse& response)
    : bytes_(key.size() + resource_version.size() + response.ByteSizeLong()),
      key_size_(key.size()),
      version_size_(resource_version.size()) {
  char* rest = std::ranges::copy(resource_version, std::ranges::copy(key, bytes_.data()).out).out;
  response.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(rest));
}

View::Entry View::EntryFor(kube::Object object) {
  const std::string key = KeyOf(object);
  v1::WatchResponse response;
  mirror::Encode(std::move(object), *response.add_changes());
  return {key, response.changes(0).metadata().resource_version(), response};
}

void View::StartList() {
  const absl::MutexLock lock(&mutex_);
  listed_.clear();
}

void View::AddListed(kube::Object object) {
  Entry entry = EntryFor(std::move(object));
  const absl::MutexLock lock(&mutex_);
  listed_.push_back(std::move(entry));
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
    resource_version_ = entry.resource_version();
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
  if (const auto old = places_.extract(entry.key())) entries_.erase(old.mapped());
  places_.emplace(entry.key(), ++last_change_);
  entries_.emplace_hint(entries_.end(), last_change_, std::move(entry));
}

void View::Bury(const std::string& key) {
  const size_t slash = key.find('/');
  v1::WatchResponse response;
  v1::Change& change = *response.add_changes();
  change.set_deleted(true);
  change.mutable_metadata()->set_namespace_(key.substr(0, slash));
  change.mutable_metadata()->set_name(key.substr(slash + 1));
  Record({key, "", response});

  tombstones_.push_back(last_change_);
  if (tombstones_.size() <= limits_.tombstones) return;
  // The oldest is gone already if its object came back.
  if (auto oldest = entries_.extract(tombstones_.front())) {
    places_.erase(oldest.mapped().key());
    last_forgotten_ = oldest.key();
  }
  tombstones_.pop_front();
}

void View::AdoptList() {
  std::vector<Entry> listed = std::exchange(listed_, {});
  auto vanished = places_;
  std::erase_if(listed, [&](const Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto known = vanished.extract(entry.key());
    return known && entries_.at(known.mapped()).resource_version() == entry.resource_version();
  });
  std::vector<std::string> keys;  // Copies, since burying frees entries.
  for (const auto& [key, place] : vanished) {
    if (!entries_.at(place).is_tombstone()) keys.emplace_back(key);
  }
  for (const std::string& key : keys) Bury(key);
  for (Entry& entry : listed) Record(std::move(entry));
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
    if (!entry->second.is_tombstone() || entry->first > cursor.deletions_seen)
      batch += entry->second.encoded();
    cursor.changes_seen = entry->first;
  }
  cursor.has_more = entry != entries_.end();
  if (!cursor.has_more) {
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
