#include "services/watcher/rights.h"

namespace chandler::watcher {

absl::StatusOr<std::vector<access::Right>> RightsToWatch(kube::Client& client, const kube::Query& query,
                                                         std::atomic<bool>& is_absent) {
  access::Right list = {"list", kube::kCrdKind.group, "customresourcedefinitions"};
  const absl::StatusOr<kube::Resource> resource = client.Discover(query.gvk);
  is_absent = absl::IsUnimplemented(resource.status());
  if (resource.ok()) {
    list = {"list", query.gvk.group, resource->plural, "", resource->namespaced ? query.ns : ""};
    constexpr std::string_view kByName = "metadata.name=";
    if (query.field_selector.starts_with(kByName) &&
        query.field_selector.find_first_of(",=\\", kByName.size()) == std::string::npos)
      list.name = query.field_selector.substr(kByName.size());
  } else if (!is_absent) {
    return absl::UnavailableError(fmt::format("cannot check the caller: {}", resource.status()));
  }
  access::Right watch = list;
  watch.verb = "watch";
  return std::vector{std::move(list), std::move(watch)};
}

}  // namespace chandler::watcher
