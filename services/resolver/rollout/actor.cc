#include "services/resolver/rollout/actor.h"

#include <set>

#include "libs/common/json/json.h"

namespace chandler::rollout {
namespace {

constexpr char kAccountRemedy[] = "or clear spec.serviceAccount to install with Chandler's own rights";

}  // namespace

const absl::Status& Actor::AccountExists() {
  if (exists_) return *exists_;
  if (account_.name.empty()) return exists_.emplace();
  const absl::Status read =
      client_.Send(kube::GetMetadata({{"", "v1", "ServiceAccount"}, account_.ns, account_.name})).status();
  // Never NotFound, which callers would take to be about the object that they asked for.
  if (read.ok()) return exists_.emplace();
  if (!kube::IsGone(read)) return exists_.emplace(absl::UnavailableError(read.message()));
  return exists_.emplace(
      absl::PermissionDeniedError(fmt::format("service account {} not found in namespace {}; create it, {}",
                                              Quote(account_.name), Quote(account_.ns), kAccountRemedy)));
}

std::vector<absl::StatusOr<std::string>> Actor::SendAll(std::vector<kube::Call> calls) {
  if (calls.empty()) return {};
  if (!AccountExists().ok()) return {calls.size(), AccountExists()};
  for (kube::Call& call : calls) call.impersonate = account_.User();
  return client_.SendAll(std::move(calls));
}

absl::StatusOr<std::string> Actor::Send(kube::Call call) {
  return std::move(SendAll({std::move(call)}).front());
}

absl::Status Actor::CheckRights(const std::vector<kube::Ref>& objects) {
  if (account_.name.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(AccountExists());
  const kube::Gvk review = {"authorization.k8s.io", "v1", "SelfSubjectAccessReview"};
  std::vector<kube::Call> calls;
  std::vector<std::string> rights;
  for (const kube::Ref& ref : objects) {
    const absl::StatusOr<kube::Resource> resource = Discover(ref.gvk);
    if (absl::IsUnimplemented(resource.status())) continue;  // An earlier phase may bring the kind.
    RETURN_IF_ERROR(resource);
    const std::string ns = resource->namespaced ? ref.ns : "";
    for (const char* verb : {"get", "create", "patch", "delete"}) {
      const json::Object attributes = {{"verb", verb},
                                       {"group", ref.gvk.group},
                                       {"resource", resource->plural},
                                       {"namespace", ns},
                                       {"name", ref.name}};
      calls.push_back(kube::Create(
          {review},
          json::Serialize(json::Object{{"apiVersion", review.ApiVersion()},
                                       {"kind", review.kind},
                                       {"spec", json::Object{{"resourceAttributes", attributes}}}})));
      rights.push_back(fmt::format("{} {}{}{} {}{}", verb, resource->plural, ref.gvk.group.empty() ? "" : ".",
                                   ref.gvk.group, Quote(ref.name), ns.empty() ? "" : " in namespace " + ns));
    }
  }
  std::set<std::string> missing;
  const std::vector<absl::StatusOr<std::string>> replies = SendAll(std::move(calls));
  for (size_t i = 0; i < replies.size(); ++i) {
    RETURN_IF_ERROR(replies[i]);
    ASSIGN_OR_RETURN(const json::Value reply, json::Parse(*replies[i]));
    if (!json::Flag(reply, "status.allowed")) missing.insert(rights[i]);
  }
  if (missing.empty()) return absl::OkStatus();
  return absl::PermissionDeniedError(
      fmt::format("service account {} in namespace {} lacks rights; grant these, {}:\n{}",
                  Quote(account_.name), Quote(account_.ns), kAccountRemedy, fmt::join(missing, "\n")));
}

}  // namespace chandler::rollout
