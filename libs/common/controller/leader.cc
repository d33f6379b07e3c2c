#include "libs/common/controller/leader.h"

#include <ctime>

#include <spdlog/spdlog.h>

#include "libs/common/base/clock.h"
#include "libs/common/http/fuse.h"
#include "libs/common/json/json.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::controller {
namespace {

// Kubernetes' usual timings. The gap between the first two is the margin for writes still in flight.
constexpr std::chrono::seconds kLeaseDuration{15};
constexpr std::chrono::seconds kRenewDeadline{10};
constexpr absl::Duration kRetryPeriod = absl::Seconds(2);
constexpr absl::Duration kShortestPause = absl::Milliseconds(50);  // Whatever duration a Lease names.
constexpr absl::Duration kLeaseCallTimeout = absl::Seconds(5);
static_assert(kRenewDeadline + std::chrono::seconds(http::Fuse::kSeconds) < kLeaseDuration);

// Unlike the steady clock, this one goes on while the machine is suspended.
std::chrono::nanoseconds SinceBoot() {
  timespec now = {};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

prometheus::Gauge& HoldingGauge(const std::string& lease) {
  return metrics::Gauges("leader_election_master_status", "1 while this replica holds the Lease.")
      .Add({{"name", lease}});
}

kube::Call Bounded(kube::Call call, const std::stop_token& stop) {
  call.timeout = kLeaseCallTimeout;
  call.stop = stop;
  return call;
}

}  // namespace

Leader::Leader(kube::Config config, const mirror::Channel& watcher, std::string ns, std::string lease_name)
    : client_(std::move(config)),
      ref_{{"coordination.k8s.io", "v1", "Lease"}, std::move(ns), std::move(lease_name)},
      mirror_(watcher, {.gvk = ref_.gvk, .ns = ref_.ns, .field_selector = "metadata.name=" + ref_.name},
              {.fields = {"spec.holderIdentity"}}),
      news_(mirror_.OnChange(std::bind_front(&Leader::Hear, this))) {}

Leader::~Leader() = default;

void Leader::Start(std::string identity) {
  identity_ = std::move(identity);
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

bool Leader::holds_lease() const { return SinceBoot() < leading_until_.load(); }

void Leader::Suspend(bool suspended) {
  if (suspended_.exchange(suspended) != suspended) listeners_.Notify();
}

std::string Leader::holder() const {
  const absl::MutexLock lock(&mutex_);
  return holder_;
}

void Leader::Hear(const mirror::Delta& delta) {
  const json::Value fields = delta.after ? json::Parse(delta.after->fields).value_or(nullptr) : nullptr;
  const absl::MutexLock lock(&mutex_);
  heard_version_ = delta.Latest().resource_version;
  heard_at_ = SinceBoot();
  if (json::Text(fields, "spec.holderIdentity") != holder_) woken_ = true;
}

void Leader::Run(const std::stop_token& stop) {
  HoldingGauge(ref_.name).Set(0);
  absl::Status last;
  bool has_news = false;
  while (!stop.stop_requested()) {
    Announce(holds_lease());
    // After a good renewal the Lease is known, and the write's version check covers a surprise.
    absl::Status status = last.ok() && holds_lease() && !has_news ? absl::OkStatus() : Observe(stop);
    if (status.ok()) status = Claim(stop);
    if (holder() != identity_) leading_until_ = Uptime();
    if (!status.ok() && status != last && !stop.stop_requested())
      spdlog::warn("Lease {}: {}", ref_.name, status);
    last = status;
    Announce(holds_lease());
    const absl::Duration until_lapse = absl::FromChrono(lease_expires_ - SinceBoot());
    has_news =
        Pause(last.ok() ? std::clamp(until_lapse, kShortestPause, kRetryPeriod) : kRetryPeriod / 4, stop);
  }
  leading_until_ = Uptime();
  if (const absl::Status released = Release(); !released.ok()) {
    spdlog::warn("cannot release Lease {}: {}", ref_.name, released);
  }
}

bool Leader::Pause(absl::Duration duration, const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] {
    const absl::MutexLock stopping(&mutex_);
    woken_ = true;
  });
  const absl::MutexLock lock(&mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&woken_), duration);
  return std::exchange(woken_, false);
}

absl::Status Leader::Claim(const std::stop_token& stop) {
  const std::string current = holder();
  if (!current.empty() && current != identity_ && SinceBoot() < lease_expires_) return absl::OkStatus();
  const Uptime sent = SinceBoot();
  const absl::Status written = Write(false, stop);
  if (absl::IsAborted(written)) return Observe(stop);  // Somebody may have taken it.
  RETURN_IF_ERROR(written);
  // Whoever asked during a gap, however short, is waiting to hear that it is over.
  const Uptime former = leading_until_.exchange(sent + kRenewDeadline);
  if (SinceBoot() >= former) Announce(false);
  return absl::OkStatus();
}

absl::Status Leader::Release() {
  if (holder() != identity_ || SinceBoot() >= lease_expires_) return absl::OkStatus();
  absl::Status written = Write(true, {});
  if (!absl::IsAborted(written)) return written;
  RETURN_IF_ERROR(Observe({}));  // A renewal that the stop cut short may have landed.
  return holder() == identity_ ? Write(true, {}) : absl::OkStatus();
}

void Leader::Announce(bool holding) {
  if (std::exchange(announced_, holding) == holding) return;
  HoldingGauge(ref_.name).Set(holding ? 1 : 0);
  spdlog::info("{} Lease {}", holding ? "holding" : "lost", ref_.name);
  listeners_.Notify();
}

absl::Status Leader::Observe(const std::stop_token& stop) {
  const absl::StatusOr<std::string> reply = client_.Send(Bounded(kube::Get(ref_), stop));
  if (!absl::IsNotFound(reply.status())) return Remember(reply);
  lease_ = {};  // Whoever held a deleted Lease may go on writing until `lease_expires_`.
  return absl::OkStatus();
}

absl::Status Leader::Write(bool release, const std::stop_token& stop) {
  const std::string now = FormatMicroTime(absl::Now());
  json::Value body = json::Parse(lease_.fields).value_or(nullptr);
  json::Object& spec = json::Edit(body, "spec");
  if (holder() != identity_) {
    spec["acquireTime"] = now;
    spec["leaseTransitions"] = lease_.uid.empty() ? 0 : json::Integer(body, "spec.leaseTransitions") + 1;
  }
  spec["holderIdentity"] = release ? "" : identity_;
  spec["leaseDurationSeconds"] = release ? 1 : kLeaseDuration.count();
  spec["renewTime"] = now;
  json::Edit(body).insert({{"apiVersion", ref_.gvk.ApiVersion()}, {"kind", ref_.gvk.kind}});
  json::Edit(body, "metadata") = {{"name", ref_.name}, {"resourceVersion", lease_.resource_version}};
  const auto write = lease_.uid.empty() ? kube::Create : kube::Replace;
  return Remember(client_.Send(Bounded(write(ref_, json::Serialize(body)), stop)));
}

// Expiry counts from when we saw the record change, on our own clock, since the holder's may differ.
absl::Status Leader::Remember(const absl::StatusOr<std::string>& reply) {
  RETURN_IF_ERROR(reply);
  ASSIGN_OR_RETURN(kube::Object lease, kube::ReadObject(*reply, {.fields = {"spec"}}));
  const json::Value fields = json::Parse(lease.fields).value_or(nullptr);
  const absl::MutexLock lock(&mutex_);
  if (lease.resource_version != lease_.resource_version) {
    const Uptime seen = lease.resource_version == heard_version_ ? heard_at_ : SinceBoot();
    lease_expires_ = seen + std::chrono::seconds(json::Integer(fields, "spec.leaseDurationSeconds"));
  }
  lease_ = std::move(lease);
  holder_ = json::Text(fields, "spec.holderIdentity");
  return absl::OkStatus();
}

}  // namespace chandler::controller
