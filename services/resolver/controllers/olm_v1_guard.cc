#include "services/resolver/controllers/olm_v1_guard.h"

#include <spdlog/spdlog.h>

#include "libs/common/base/clock.h"

namespace chandler::controllers {
namespace {

constexpr char kGuardKey[] = "olm-v1";

// Until when the object shows OLM v1 to be running.
absl::Time ActiveUntil(const kube::Object& object) {
  const json::Value fields = controller::FieldsOf(object);
  if (json::Integer(fields, "spec.replicas") > 0) return absl::InfiniteFuture();
  if (json::Text(fields, "spec.holderIdentity").empty()) return absl::InfinitePast();
  return ParseTimestamp(json::Text(fields, "spec.renewTime")).value_or(object.created) +
         absl::Seconds(json::Integer(fields, "spec.leaseDurationSeconds"));
}

}  // namespace

OlmV1Guard::OlmV1Guard(const mirror::Channel& watcher, kube::Client& client, controller::Leader& leader)
    : leader_(leader),
      controller_({.name = "olm-v1-guard"}, client, std::bind_front(&OlmV1Guard::Reconcile, this)) {
  leader.Suspend(true);
  const auto watch = [&](const kube::Gvk& gvk, std::string_view name, const char* field) {
    mirror::Mirror& mirror = mirrors_.emplace_back(
        watcher, kube::Query{.gvk = gvk, .field_selector = fmt::format("metadata.name={}", name)},
        kube::Projection{{field}});
    controller_.Watch(mirror, [](const mirror::Delta&) { return std::vector<std::string>{kGuardKey}; });
  };
  for (const char* name : {"operator-controller-controller-manager", "catalogd-controller-manager"})
    watch({"apps", "v1", "Deployment"}, name, "spec.replicas");
  for (const char* name : {"9c4404e7.operatorframework.io", "catalogd-operator-lock"})
    watch({"coordination.k8s.io", "v1", "Lease"}, name, "spec");
  controller_.Enqueue(kGuardKey);
}

std::string OlmV1Guard::sign() const {
  const absl::MutexLock lock(&mutex_);
  return sign_;
}

absl::StatusOr<controller::Outcome> OlmV1Guard::Reconcile(const std::string& /*key*/,
                                                          controller::Pass& /*pass*/) {
  std::string sign;
  absl::Time until = absl::Now();
  for (const mirror::Mirror& mirror : mirrors_) {
    for (const kube::ObjectPtr& object : mirror.All()) {
      if (ActiveUntil(*object) <= until) continue;
      until = ActiveUntil(*object);
      sign = fmt::format("{} {}/{}", mirror.gvk().kind, object->ns, object->name);
    }
  }
  leader_.Suspend(!sign.empty());
  const absl::MutexLock lock(&mutex_);
  if (sign != sign_)
    spdlog::warn("{}", sign.empty() ? "OLM v1 has stopped" : "writing nothing while OLM v1 runs: " + sign);
  sign_ = sign;
  return sign.empty() ? controller::Outcome::Done() : controller::Outcome::At(until);
}

}  // namespace chandler::controllers
