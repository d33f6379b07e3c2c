#include "libs/common/access/reviews.h"

#include <absl/time/clock.h>

#include "libs/common/base/digest.h"

namespace chandler::access {
namespace {

constexpr absl::Duration kGrantLifetime = absl::Seconds(10);
constexpr absl::Duration kRefusalLifetime = absl::Seconds(1);
constexpr absl::Duration kAcquaintance = absl::Minutes(10);
constexpr absl::Duration kReviewTimeout = absl::Seconds(5);
constexpr size_t kMaxAnswers = 20'000;

std::string KeyOf(const Credential& credential) {
  return Hasher()
      .Add(credential.token.empty() ? "c" : "t")
      .Add(credential.token.empty() ? credential.certificates : credential.token)
      .Finish();
}

// Each part has its length before it, so that no two questions read the same.
std::string KeyOf(const kube::User& user, const Right& right) {
  Hasher hasher;
  const auto add = [&](std::string_view part) { hasher.Add(std::to_string(part.size())).Add(":").Add(part); };
  for (const std::string* part :
       {&right.verb, &right.group, &right.resource, &right.name, &right.ns, &user.name, &user.uid})
    add(*part);
  std::ranges::for_each(user.groups, add);
  for (const auto& [key, values] : user.extra) {
    hasher.Add("=");
    add(key);
    std::ranges::for_each(values, add);
  }
  return hasher.Finish();
}

kube::Call Review(const kube::Gvk& gvk, json::Object spec) {
  return kube::Create({gvk},
                      json::Serialize(json::Object{
                          {"apiVersion", gvk.ApiVersion()}, {"kind", gvk.kind}, {"spec", std::move(spec)}}));
}

}  // namespace

absl::StatusOr<UserPtr> Reviews::Authenticate(const Credential& credential) {
  if (std::optional<absl::StatusOr<UserPtr>> known = AuthenticateAtOnce(credential)) return *std::move(known);
  return Learn(KeyOf(credential), [&]() -> absl::StatusOr<UserPtr> {
    ASSIGN_OR_RETURN(kube::User user, credential.token.empty() ? ReviewCertificate(credential.certificates)
                                                               : ReviewToken(credential.token));
    return std::make_shared<const kube::User>(std::move(user));
  });
}

absl::Status Reviews::Authorize(const UserPtr& user, const Right& right) {
  if (std::optional<absl::Status> known = AuthorizeAtOnce(*user, right)) return *std::move(known);
  const auto ask = [&]() -> absl::StatusOr<UserPtr> {
    RETURN_IF_ERROR(ReviewAccess(*user, right));
    return user;
  };
  return Learn(KeyOf(*user, right), ask).status();
}

std::optional<absl::StatusOr<UserPtr>> Reviews::AuthenticateAtOnce(const Credential& credential) const {
  if (credential.token.empty() && credential.certificates.empty())
    return absl::UnauthenticatedError("give a Kubernetes bearer token or client certificate");
  return Recall(KeyOf(credential));
}

std::optional<absl::Status> Reviews::AuthorizeAtOnce(const kube::User& user, const Right& right) const {
  const std::optional<absl::StatusOr<UserPtr>> answer = Recall(KeyOf(user, right));
  return answer ? std::optional(answer->status()) : std::nullopt;
}

UserPtr Reviews::LastKnown(const Credential& credential) const {
  const std::string key = KeyOf(credential);
  const absl::ReaderMutexLock lock(&mutex_);
  const auto found = answers_.find(key);
  return found == answers_.end() ? nullptr : found->second.user.value_or(nullptr);
}

std::optional<absl::StatusOr<UserPtr>> Reviews::Recall(const std::string& key) const {
  const absl::ReaderMutexLock lock(&mutex_);
  const auto found = answers_.find(key);
  if (found == answers_.end() || absl::Now() >= found->second.expires) return std::nullopt;
  return found->second.user;
}

absl::StatusOr<UserPtr> Reviews::Learn(const std::string& key,
                                       const std::function<absl::StatusOr<UserPtr>()>& ask) {
  const absl::Time now = absl::Now();
  absl::StatusOr<UserPtr> user = ask();
  if (absl::IsUnavailable(user.status())) return user;
  const absl::MutexLock lock(&mutex_);
  if (now > next_sweep_) {
    next_sweep_ = now + kGrantLifetime;
    const absl::Duration kept = answers_.size() < kMaxAnswers / 2 ? kAcquaintance : absl::ZeroDuration();
    absl::erase_if(answers_, [&](const auto& entry) {
      return entry.second.expires + (entry.second.user.ok() ? kept : absl::ZeroDuration()) < now;
    });
  }
  if (answers_.size() < kMaxAnswers || answers_.contains(key))
    answers_[key] = {user, now + (user.ok() ? kGrantLifetime : kRefusalLifetime)};
  return user;
}

// A refusal here concerns this service's account, and must not read as the caller's.
absl::StatusOr<json::Value> Reviews::Ask(kube::Call call) {
  call.timeout = kReviewTimeout;
  absl::StatusOr<json::Value> reply = client_.ReadJson(std::move(call));
  if (reply.ok()) return reply;
  return absl::UnavailableError(fmt::format("cannot check the caller: {}", reply.status()));
}

absl::StatusOr<kube::User> Reviews::ReviewToken(const std::string& token) {
  for (const bool is_for_us : {true, false}) {
    json::Object spec = {{"token", token}};
    if (is_for_us) spec["audiences"] = json::ToArray({kAudience});
    ASSIGN_OR_RETURN(const json::Value review,
                     Ask(Review({"authentication.k8s.io", "v1", "TokenReview"}, std::move(spec))));
    if (!json::Flag(review, "status.authenticated") ||
        (is_for_us && std::ranges::count(json::Texts(review, "status.audiences"), kAudience) == 0))
      continue;
    kube::User user = {std::string(json::Text(review, "status.user.username")),
                       std::string(json::Text(review, "status.user.uid")),
                       json::Texts(review, "status.user.groups")};
    for (const auto& entry : json::Members(review, "status.user.extra"))
      user.extra[entry.key()] = json::Texts(entry.value());
    if (!user.name.empty()) return user;
  }
  return absl::UnauthenticatedError("the API server does not accept the token");
}

absl::StatusOr<kube::User> Reviews::ReviewCertificate(const std::string& certificates) {
  ASSIGN_OR_RETURN(
      const json::Value published,
      Ask(kube::Get({{"", "v1", "ConfigMap"}, "kube-system", "extension-apiserver-authentication"})));
  return UserOfCertificate(certificates, json::Text(published, "data.client-ca-file"));
}

absl::Status Reviews::ReviewAccess(const kube::User& user, const Right& right) {
  json::Object extra;
  for (const auto& [key, values] : user.extra) extra[key] = json::ToArray(values);
  json::Object spec = {{"user", user.name},
                       {"uid", user.uid},
                       {"groups", json::ToArray(user.groups)},
                       {"extra", std::move(extra)}};
  if (right.resource.starts_with('/')) {
    spec["nonResourceAttributes"] = json::Object{{"verb", right.verb}, {"path", right.resource}};
  } else {
    spec["resourceAttributes"] = json::Object{{"verb", right.verb},
                                              {"group", right.group},
                                              {"resource", right.resource},
                                              {"name", right.name},
                                              {"namespace", right.ns}};
  }
  ASSIGN_OR_RETURN(const json::Value review,
                   Ask(Review({"authorization.k8s.io", "v1", "SubjectAccessReview"}, std::move(spec))));
  if (json::Flag(review, "status.allowed")) return absl::OkStatus();
  constexpr size_t kMaxShown = 253;
  return absl::PermissionDeniedError(
      fmt::format("user {} may not {} {}{}{}{}{}", Quote(user.name), right.verb, right.resource,
                  right.group.empty() ? "" : ".", right.group,
                  right.name.empty() ? "" : " " + Quote(CutAtCharacter(right.name, kMaxShown)),
                  right.ns.empty() ? "" : " in namespace " + Quote(CutAtCharacter(right.ns, kMaxShown))));
}

}  // namespace chandler::access
