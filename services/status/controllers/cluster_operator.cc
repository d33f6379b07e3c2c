#include "services/status/controllers/cluster_operator.h"

#include <absl/time/clock.h>

#include "libs/common/controller/pass.h"
#include "services/status/aggregate/compatibility.h"
#include "services/status/aggregate/reasons.h"
#include "services/status/aggregate/report.h"

namespace chandler::status {
namespace {

// Other reporters queue behind a request, and their own deadline is 10 s.
constexpr absl::Duration kRequestTimeout = absl::Seconds(5);
constexpr int kWriteAttempts = 5;

aggregate::Stored StatusIn(const kube::ObjectPtr& object) {
  return object ? aggregate::StoredFromJson(json::At(controller::FieldsOf(*object), "status"))
                : aggregate::Stored();
}

}  // namespace

absl::Status ClusterOperator::Store(const std::string& reporter, const reporter::Health& health,
                                    aggregate::Hearing::Contact contact) {
  const absl::MutexLock lock(&mutex_);
  RETURN_IF_ERROR(Write("chandler.dev/" + reporter, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return aggregate::ConditionsOfReport(reporter, health, stored_, absl::Now());
  }));
  contact.time = absl::Now();
  hearing_.last[reporter] = std::move(contact);
  return absl::OkStatus();
}

absl::Status ClusterOperator::StoreCompatibility(const std::optional<conditions::Condition>& finding) {
  const absl::MutexLock lock(&mutex_);
  return Write(
      fmt::format("chandler.dev/{}", aggregate::kInstalledOperators),
      [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        aggregate::Stored own;
        if (finding || stored_.Find(aggregate::kInstalledOperators, aggregate::kUpgradeable) != nullptr) {
          own.conditions.push_back(stored_.Stamped(finding.value_or(aggregate::Compatible()), absl::Now()));
        }
        return own;
      });
}

void ClusterOperator::RecordChanges(const aggregate::Stored& before) {
  const auto record = [&](std::string reason, std::string note) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    events_.Record({.subject = mirror_.RefOf(*object_),
                    .subject_uid = object_->uid,
                    .reason = std::move(reason),
                    .note = std::move(note)});
  };
  if (std::string changes = aggregate::StatusChanges(before, stored_); !changes.empty()) {
    record("OperatorStatusChanged", std::move(changes));
  }
  if (before.OperatorVersion() != stored_.OperatorVersion()) {
    record("OperatorVersionChanged",
           fmt::format("the version changed from {} to {}", Quote(before.OperatorVersion()),
                       Quote(stored_.OperatorVersion())));
  }
}

absl::StatusOr<absl::Time> ClusterOperator::Aggregate(absl::Time leading_since) {
  const absl::MutexLock lock(&mutex_);
  absl::Time recheck;
  RETURN_IF_ERROR(Write("chandler.dev/aggregator", [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    // Nobody could report before the object existed.
    hearing_.since = std::max(leading_since, object_->created);
    aggregate::Verdict verdict = aggregate::Aggregate(settings_, stored_, absl::Now(), &hearing_);
    recheck = verdict.recheck;
    return std::move(verdict.status);
  }));
  return recheck;
}

absl::StatusOr<aggregate::Stored> ClusterOperator::Read() {
  const absl::MutexLock lock(&mutex_);
  must_read_ |= mirror_.state() == mirror::State::kUnsynced;
  RETURN_IF_ERROR(Refresh());
  return stored_;
}

std::optional<aggregate::Stored> ClusterOperator::Peek() const {
  kube::ObjectPtr object = mirror_.Find(settings_.name);
  if (mirror_.state() != mirror::State::kUnsynced) return StatusIn(object);
  const absl::MutexLock lock(&peek_mutex_);
  if (peeked_ && (!object || kube::IsAtLeast(peeked_->resource_version, object->resource_version)))
    object = peeked_;
  return object ? std::optional(StatusIn(object)) : std::nullopt;
}

absl::Status ClusterOperator::Refresh() {
  const bool synced = mirror_.state() != mirror::State::kUnsynced;
  if (must_read_ || (!synced && !object_)) {
    RETURN_IF_ERROR(Send(kube::Get({aggregate::kClusterOperatorKind, "", settings_.name})));
  } else if (synced && (!object_ || mirror_.AwaitVersion(object_->resource_version, absl::ZeroDuration()))) {
    Remember(mirror_.Find(settings_.name));
  }
  if (object_) return absl::OkStatus();
  return absl::NotFoundError(fmt::format("ClusterOperator {} does not exist", Quote(settings_.name)));
}

absl::Status ClusterOperator::Send(kube::Call call) {
  call.timeout = kRequestTimeout;
  const std::string_view action = call.IsWrite() ? "patch ClusterOperator status" : "get ClusterOperator";
  absl::StatusOr<kube::Object> reply = client_.Read(std::move(call), mirror_.projection());
  must_read_ = !reply.ok() && !kube::IsGone(reply.status());
  if (must_read_) {
    const std::string message = fmt::format("failed to {}: {}", action, reply.status());
    return absl::IsAborted(reply.status()) ? absl::AbortedError(message) : absl::UnavailableError(message);
  }
  Remember(reply.ok() ? std::make_shared<const kube::Object>(*std::move(reply)) : nullptr);
  return absl::OkStatus();
}

void ClusterOperator::Remember(kube::ObjectPtr object) {
  if (object == object_) return;
  if (!object || !object_ || object->resource_version != object_->resource_version) changes_.Notify();
  object_ = std::move(object);
  stored_ = StatusIn(object_);
  const absl::MutexLock lock(&peek_mutex_);
  peeked_ = object_;
}

absl::Status ClusterOperator::Write(const std::string& field_manager,
                                    const std::function<aggregate::Stored()>& intent) {
  for (int attempt = 0; attempt < kWriteAttempts; ++attempt) {
    RETURN_IF_ERROR(Refresh());
    const aggregate::Stored wanted = intent();
    if (stored_.Holds(wanted)) return absl::OkStatus();

    const json::Object body = {
        {"apiVersion", aggregate::kClusterOperatorKind.ApiVersion()},
        {"kind", aggregate::kClusterOperatorKind.kind},
        {"metadata", {{"name", object_->name}, {"resourceVersion", object_->resource_version}}},
        {"status", ToJson(wanted)}};
    kube::Call call = kube::Apply(mirror_.RefOf(*object_), json::Serialize(body), field_manager);
    call.subresource = "status";
    const aggregate::Stored before = stored_;
    const absl::Status sent = Send(std::move(call));
    if (sent.ok() && object_) {
      RecordChanges(before);
      return absl::OkStatus();
    }
    must_read_ = true;
    if (!absl::IsAborted(sent)) RETURN_IF_ERROR(sent);
  }
  return absl::UnavailableError(
      fmt::format("others keep changing ClusterOperator {}", Quote(settings_.name)));
}

}  // namespace chandler::status
