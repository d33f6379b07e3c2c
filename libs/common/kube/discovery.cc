#include "libs/common/kube/discovery.h"

#include "libs/common/json/json.h"
#include "libs/common/kube/connection.h"
#include "libs/common/kube/errors.h"

namespace chandler::kube {

std::string Resource::Root() const {
  if (gvk.group.empty()) return fmt::format("/api/{}", http::Escape(gvk.version));
  return fmt::format("/apis/{}/{}", http::Escape(gvk.group), http::Escape(gvk.version));
}

absl::StatusOr<Resource> Discovery::Find(const Gvk& gvk, const std::stop_token& stop) {
  if (std::optional<Resource> known = Known(gvk)) return *std::move(known);
  for (const std::string& part : {gvk.group, gvk.version}) {
    if (!part.empty() && !IsPathSegment(part)) {
      return absl::InvalidArgumentError(fmt::format("{} is not an API version", Quote(gvk.ApiVersion())));
    }
  }
  const absl::Status learned = gvk.version.empty() ? LearnPreferred(gvk, stop) : LearnVersion(gvk, stop);
  if (!IsGone(learned)) RETURN_IF_ERROR(learned);
  if (std::optional<Resource> known = Known(gvk)) return *std::move(known);
  return absl::UnimplementedError(
      fmt::format("the cluster does not serve kind {} in {}", Quote(gvk.kind), Quote(gvk.ApiVersion())));
}

void Discovery::Forget(const Gvk& gvk) {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(resources_, [&](const auto& entry) { return entry.first.Is(gvk.group, gvk.kind); });
}

std::optional<Resource> Discovery::Known(const Gvk& gvk) {
  const absl::ReaderMutexLock lock(&mutex_);
  const auto found = resources_.find(gvk);
  return found == resources_.end() ? std::nullopt : std::optional(found->second);
}

absl::Status Discovery::LearnVersion(const Gvk& gvk, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string body, connection_.Get(Resource{gvk}.Root(), stop));
  ASSIGN_OR_RETURN(const json::Value list, json::Parse(body));
  const absl::MutexLock lock(&mutex_);
  for (const json::Value& item : json::Items(list, "resources")) {
    const Resource resource = {.gvk = {gvk.group, gvk.version, std::string(json::Text(item, "kind"))},
                               .plural = std::string(json::Text(item, "name")),
                               .namespaced = json::Flag(item, "namespaced")};
    const bool is_subresource = !IsPathSegment(resource.plural);
    if (!is_subresource) resources_.insert_or_assign(resource.gvk, resource);
  }
  return absl::OkStatus();
}

absl::Status Discovery::LearnPreferred(const Gvk& gvk, const std::stop_token& stop) {
  std::vector<std::string> versions = {"v1"};
  if (!gvk.group.empty()) {
    ASSIGN_OR_RETURN(const std::string body, connection_.Get("/apis/" + http::Escape(gvk.group), stop));
    ASSIGN_OR_RETURN(const json::Value group, json::Parse(body));
    versions.clear();  // The server lists them in order of preference.
    for (const json::Value& item : json::Items(group, "versions"))
      versions.emplace_back(json::Text(item, "version"));
  }
  for (const std::string& version : versions) {
    const absl::StatusOr<Resource> resource = Find({gvk.group, version, gvk.kind}, stop);
    if (absl::IsUnimplemented(resource.status())) continue;
    RETURN_IF_ERROR(resource);
    const absl::MutexLock lock(&mutex_);
    resources_.insert_or_assign(gvk, *resource);
    break;
  }
  return absl::OkStatus();
}

}  // namespace chandler::kube
