#include "services/watcher/kind_monitor.h"

#include <spdlog/spdlog.h>

#include "libs/common/kube/follow.h"

namespace chandler::watcher {

// Both kinds are named "SOMETHING.GROUP".
class KindMonitor::Source : public kube::Follower {
 public:
  Source(KindMonitor& monitor, bool decides_health) : monitor_(monitor), decides_health_(decides_health) {}

  absl::Status OnListed(std::string_view json) override {
    constexpr absl::Duration kYouth = absl::Seconds(30);
    ASSIGN_OR_RETURN(const kube::Object object, kube::ReadObject(json));
    return absl::Now() < object.created + kYouth ? OnChanged(json) : absl::OkStatus();
  }

  void OnListEnd(std::string_view /*resource_version*/) override {
    const absl::MutexLock lock(&monitor_.mutex_);
    ++monitor_.lists_;
  }

  absl::Status OnChanged(std::string_view json) override {
    ASSIGN_OR_RETURN(const kube::Object object, kube::ReadObject(json));
    const absl::MutexLock lock(&monitor_.mutex_);
    ++monitor_.changes_[object.name.substr(object.name.find('.') + 1)];
    return absl::OkStatus();
  }

  absl::Status OnDeleted(std::string_view /*json*/) override { return absl::OkStatus(); }
  void OnWatching() override { SetHealth(absl::OkStatus()); }

  void OnFailure(const absl::Status& cause) override {
    if (!absl::IsOutOfRange(cause)) SetHealth(cause);
  }

 private:
  void SetHealth(const absl::Status& health) {
    const absl::MutexLock lock(&monitor_.mutex_);
    if (!decides_health_ || monitor_.health_ == health) return;
    monitor_.health_ = health;
    if (health.ok()) return spdlog::info("following the API server");
    spdlog::warn("{}", health);
  }

  KindMonitor& monitor_;
  const bool decides_health_;
};

KindMonitor::KindMonitor(kube::Client& client) {
  for (const kube::Gvk& gvk : {kube::kCrdKind, kube::Gvk{"apiregistration.k8s.io", "v1", "APIService"}}) {
    threads_.emplace_back([this, &client, gvk](const std::stop_token& stop) {
      Source source(*this, gvk == kube::kCrdKind);
      kube::Follow(client, {gvk}, true, source, stop);
    });
  }
}

KindMonitor::~KindMonitor() = default;

uint64_t KindMonitor::EpochLocked(const std::string& group) const {
  const auto found = changes_.find(group);
  return lists_ + (found == changes_.end() ? 0 : found->second);
}

uint64_t KindMonitor::Epoch(const std::string& group) const {
  const absl::ReaderMutexLock lock(&mutex_);
  return EpochLocked(group);
}

bool KindMonitor::HasStirred(const std::string& group) const {
  const absl::ReaderMutexLock lock(&mutex_);
  return changes_.contains(group);
}

void KindMonitor::AwaitChange(const std::string& group, uint64_t epoch, absl::Duration patience,
                              const std::stop_token& stop) const {
  bool stopped = false;
  const std::stop_callback wake(stop, [&] {
    const absl::MutexLock stopping(&mutex_);
    stopped = true;
  });
  const auto over = [&]()
                        ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return stopped || EpochLocked(group) > epoch; };
  const absl::MutexLock lock(&mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&over), patience);
}

std::optional<absl::Status> KindMonitor::health() const {
  const absl::ReaderMutexLock lock(&mutex_);
  return health_;
}

}  // namespace chandler::watcher
