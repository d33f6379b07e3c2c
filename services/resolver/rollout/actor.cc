#include "services/resolver/rollout/actor.h"

#include "services/resolver/rollout/rights.h"

namespace chandler::rollout {
namespace {

constexpr char kAccountRemedy[] = "or clear spec.serviceAccount to install with Chandler's own rights";

constexpr absl::Duration kSightingLife = absl::Seconds(2);

}  // namespace

const absl::Status& Actor::AccountExists() {
  if (exists_) return *exists_;
  if (account_.name.empty()) return exists_.emplace();
  const absl::Status read =
      client_.Send(kube::GetMetadata({{"", "v1", "ServiceAccount"}, account_.ns, account_.name})).status();

  if (read.ok()) {
    sighting_ = {account_.User(), absl::Now()};
    return exists_.emplace();
  }
  // Never NotFound, which callers would take to be about the object that they asked for.
  if (!kube::IsGone(read)) return exists_.emplace(absl::UnavailableError(read.message()));
  return exists_.emplace(
      absl::PermissionDeniedError(fmt::format("service account {} not found in namespace {}; create it, {}",
                                              Quote(account_.name), Quote(account_.ns), kAccountRemedy)));
}

void Actor::RelyOn(const Sighting& earlier) {
  if (exists_ || earlier.user != account_.User() || absl::Now() > earlier.time + kSightingLife) return;
  sighting_ = earlier;
  exists_.emplace();
}

std::vector<absl::StatusOr<std::string>> Actor::SendAll(std::vector<kube::Call> calls) {
  if (calls.empty()) return {};
  if (!AccountExists().ok()) return {calls.size(), AccountExists()};
  for (kube::Call& call : calls) call.impersonate = {account_.User()};
  return client_.SendAll(std::move(calls));
}

absl::StatusOr<std::string> Actor::Send(kube::Call call) {
  return std::move(SendAll({std::move(call)}).front());
}

absl::StatusOr<json::Value> Actor::ReadJson(kube::Call call) {
  ASSIGN_OR_RETURN(const std::string body, Send(std::move(call)));
  return json::Parse(body);
}

absl::StatusOr<const json::Value*> Actor::RulesIn(const std::string& ns) {
  if (const auto known = reviews_.find(ns); known != reviews_.end()) return &known->second;
  const kube::Gvk gvk = {"authorization.k8s.io", "v1", "SelfSubjectRulesReview"};
  // A review needs a namespace. In one that cannot exist, only cluster-wide rules apply.
  const json::Object body = {{"apiVersion", gvk.ApiVersion()},
                             {"kind", gvk.kind},
                             {"spec", json::Object{{"namespace", ns.empty() ? "-" : ns}}}};
  ASSIGN_OR_RETURN(const json::Value review, ReadJson(kube::Create({gvk}, json::Serialize(body))));
  return &(reviews_[ns] = json::At(review, "status"));
}

absl::Status Actor::CheckRights(const std::vector<json::Value>& objects) {
  if (account_.name.empty()) return absl::OkStatus();
  absl::Status failure;
  const json::Value no_rules;
  const auto rules = [&](const std::string& ns) -> const json::Value& {
    const absl::StatusOr<const json::Value*> review = failure.ok() ? RulesIn(ns) : failure;
    failure.Update(review.status());
    return *review.value_or(&no_rules);
  };
  absl::StatusOr<kube::Resource> found;
  const auto resource = [&](const kube::Gvk& gvk) {
    found = Discover(gvk);
    if (!absl::IsUnimplemented(found.status())) failure.Update(found.status());
    return found.ok() ? &*found : nullptr;
  };
  const std::vector<std::string> missing = MissingRights(objects, {rules, resource});
  if (!failure.ok() || missing.empty()) return failure;
  return absl::PermissionDeniedError(
      fmt::format("service account {} in namespace {} lacks rights; grant these, {}:\n{}",
                  Quote(account_.name), Quote(account_.ns), kAccountRemedy, fmt::join(missing, "\n")));
}

}  // namespace chandler::rollout
