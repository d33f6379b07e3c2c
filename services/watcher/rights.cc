#include "services/watcher/rights.h"

namespace chandler::watcher {
namespace {

access::Right RightToList(const kube::Query& query, const kube::Resource& resource) {
  access::Right list = {"list", query.gvk.group, resource.plural, "", resource.namespaced ? query.ns : ""};
  constexpr std::string_view kByName = "metadata.name=";
  if (query.field_selector.starts_with(kByName) &&
      query.field_selector.find_first_of(",=\\", kByName.size()) == std::string::npos)
    list.name = query.field_selector.substr(kByName.size());
  return list;
}

}  // namespace

absl::StatusOr<std::vector<access::Right>> WatchRights::Get() {
  const absl::MutexLock lock(&mutex_);
  const std::shared_ptr<const View> view = view_.lock();
  // A kind can come back as another resource.
  if (!list_ || (!began_absent_ && view && !view->is_absent())) {
    const absl::StatusOr<kube::Resource> resource = client_->Discover(query_.gvk);
    if (resource.ok()) {
      list_ = RightToList(query_, *resource);
    } else if (!absl::IsUnimplemented(resource.status())) {
      return absl::UnavailableError(fmt::format("cannot check the caller: {}", resource.status()));
    }
  }
  if (!list_) {
    began_absent_ = true;
    list_ = {"list", kube::kCrdKind.group, "customresourcedefinitions"};
  }
  std::vector<access::Right> rights = {*list_, *list_};
  rights.back().verb = "watch";
  return rights;
}

bool WatchRights::Open(std::weak_ptr<const View> view) {
  const absl::MutexLock lock(&mutex_);
  view_ = std::move(view);
  return !began_absent_;
}

}  // namespace chandler::watcher
