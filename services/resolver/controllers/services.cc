#include "services/resolver/controllers/services.h"

namespace chandler::controllers {

Subscription Services::FollowCatalogs(const mirror::Mirror& requests,
                                      controller::Controller& controller) const {
  return publisher.OnChange([&requests, &controller](const CatalogPublisher::Change& packages) {
    const auto wake = [&](const std::vector<kube::ObjectPtr>& objects) {
      for (const kube::ObjectPtr& object : objects) controller.Enqueue(object->name);
    };
    if (!packages) return wake(requests.All());
    for (const std::string& package : *packages) wake(requests.Indexed(package));
  });
}

std::optional<controller::Outcome> Services::AwaitCatalog(const select::Decision& decision,
                                                          const select::CatalogList& catalogs,
                                                          const kube::Object& object,
                                                          const conditions::Conditions& stored) const {
  if (!decision.failure || decision.failure->reason != select::Failure::Reason::kCatalogUnreadable)
    return std::nullopt;
  const select::Catalog* catalog = FindCatalog(&catalogs, decision.failure->subject);
  if (catalog == nullptr || catalog->problem != kStillLoading) return std::nullopt;
  // After a restart, what the status says of this spec stands until the catalogs have loaded.
  if (!stored.empty() && stored.front().observed_generation == object.generation)
    return controller::Outcome::Done();
  const absl::Time quiet_until = std::max(started, object.created) + kQuietPull;
  return absl::Now() < quiet_until ? std::optional(controller::Outcome::At(quiet_until)) : std::nullopt;
}

}  // namespace chandler::controllers
