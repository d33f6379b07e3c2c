#include "libs/common/controller/leader.h"

#include <spdlog/spdlog.h>

#include "libs/common/base/clock.h"
#include "libs/common/base/waiting.h"
#include "libs/common/json/json.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::controller {
namespace {

using Steady = std::chrono::steady_clock;

// Kubernetes' usual timings. The gap between the first two is the margin for writes still in flight.
constexpr std::chrono::seconds kLeaseDuration{15};
constexpr std::chrono::seconds kRenewDeadline{10};
constexpr absl::Duration kRetryPeriod = absl::Seconds(2);
constexpr absl::Duration kLeaseCallTimeout = absl::Seconds(5);

kube::Call Bounded(kube::Call call, const std::stop_token& stop) {
  call.timeout = kLeaseCallTimeout;
  call.stop = stop;
  return call;
}

}  // namespace

Leader::Leader(kube::Config config, std::string ns, std::string lease_name)
    : client_(std::move(config)),
      ref_{{"coordination.k8s.io", "v1", "Lease"}, std::move(ns), std::move(lease_name)} {}

Leader::~Leader() = default;

void Leader::Start(std::string identity) {
  identity_ = std::move(identity);
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

bool Leader::holds_lease() const { return Steady::now() < leading_until_.load(); }

void Leader::Suspend(bool suspended) {
  if (suspended_.exchange(suspended) != suspended) listeners_.Notify();
}

std::string Leader::holder() const {
  const absl::MutexLock lock(&mutex_);
  return holder_;
}

void Leader::Run(const std::stop_token& stop) {
  prometheus::Gauge& gauge =
      metrics::Gauges("leader_election_master_status", "1 while this replica holds the Lease.")
          .Add({{"name", ref_.name}});
  bool announced = false;
  absl::Status last = absl::UnknownError("not tried");
  do {
    // After a good renewal the Lease is known, and the write's version check covers a surprise.
    absl::Status status = last.ok() && holds_lease() ? absl::OkStatus() : Observe(stop);
    const std::string current = holder();
    if (status.ok() && (current.empty() || current == identity_ || Steady::now() >= lease_expires_)) {
      status = Write(false, stop);
      if (absl::IsAborted(status)) status = Observe(stop);  // Somebody may have taken it.
    }
    if (holder() != identity_) leading_until_ = Steady::time_point();
    if (!status.ok() && status != last && !stop.stop_requested())
      spdlog::warn("Lease {}: {}", ref_.name, status);
    last = status;
    if (holds_lease() == announced) continue;
    announced = !announced;
    gauge.Set(announced ? 1 : 0);
    spdlog::info("{} Lease {}", announced ? "holding" : "lost", ref_.name);
    listeners_.Notify();
  } while (SleepFor(last.ok() ? kRetryPeriod : kRetryPeriod / 4, stop));

  if (!holds_lease()) return;
  leading_until_ = Steady::time_point();
  if (const absl::Status released = Write(true, {}); !released.ok()) {
    spdlog::warn("cannot release Lease {}: {}", ref_.name, released);
  }
}

absl::Status Leader::Observe(const std::stop_token& stop) {
  const absl::StatusOr<std::string> reply = client_.Send(Bounded(kube::Get(ref_), stop));
  if (!absl::IsNotFound(reply.status())) return Remember(reply);
  lease_ = {};  // Whoever held a deleted Lease may go on writing until `lease_expires_`.
  return absl::OkStatus();
}

absl::Status Leader::Write(bool release, const std::stop_token& stop) {
  const Steady::time_point sent = Steady::now();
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
  RETURN_IF_ERROR(Remember(client_.Send(Bounded(write(ref_, json::Serialize(body)), stop))));
  if (!release) leading_until_ = sent + kRenewDeadline;
  return absl::OkStatus();
}

// Expiry counts from when we saw the record change, on our own clock, since the holder's may differ.
absl::Status Leader::Remember(const absl::StatusOr<std::string>& reply) {
  RETURN_IF_ERROR(reply);
  ASSIGN_OR_RETURN(kube::Object lease, kube::ReadObject(*reply, {.fields = {"spec"}}));
  const json::Value fields = json::Parse(lease.fields).value_or(nullptr);
  if (lease.resource_version != lease_.resource_version) {
    lease_expires_ = Steady::now() + std::chrono::seconds(json::Integer(fields, "spec.leaseDurationSeconds"));
  }
  lease_ = std::move(lease);
  const absl::MutexLock lock(&mutex_);
  holder_ = json::Text(fields, "spec.holderIdentity");
  return absl::OkStatus();
}

}  // namespace chandler::controller
