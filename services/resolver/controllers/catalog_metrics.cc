#include "services/resolver/controllers/catalog_metrics.h"

#include "libs/common/base/clock.h"
#include "libs/common/conditions/condition.h"
#include "libs/common/metrics/metrics.h"
#include "services/resolver/controllers/catalog_publisher.h"

namespace chandler::controllers {
namespace {

void ReadCatalogSeries(const kube::Object& object, const select::Catalog* loaded,
                       metrics::Readings& readings) {
  const json::Value fields = controller::FieldsOf(object);
  const conditions::Conditions stored = conditions::FromJson(json::Items(fields, "status.conditions"));
  for (const char* type : {"Serving", "Progressing"}) {
    const conditions::Condition* condition = conditions::Find(stored, type);
    if (condition == nullptr) continue;
    readings.Add("chandler_catalog_condition", "A ClusterCatalog's Serving or Progressing condition.",
                 {{"name", object.name},
                  {"condition", type},
                  {"status", std::string(conditions::ToText(condition->status))},
                  {"reason", condition->reason}},
                 1);
  }
  const std::optional<absl::Time> unpacked = ParseTimestamp(json::Text(fields, "status.lastUnpacked"));
  if (!unpacked || loaded == nullptr) return;
  const prometheus::Labels labels = {{"name", object.name}};
  readings.Add("chandler_catalog_unpacked_timestamp_seconds", "When a catalog's content last changed.",
               labels, static_cast<double>(absl::ToUnixSeconds(*unpacked)));
  readings.Add("chandler_catalog_loaded",
               "Whether this replica has the content that a catalog's status names.", labels,
               loaded->image == json::Text(fields, "status.resolvedSource.image.ref") ? 1 : 0);
  readings.Add("chandler_catalog_packages", "Packages in the content that this replica has.", labels,
               loaded->snapshot ? static_cast<double>(loaded->snapshot->packages().size()) : 0);
}

}  // namespace

Subscription PublishCatalogMetrics(const mirror::Mirror& catalogs, const select::CatalogHolder& loaded) {
  return metrics::OnScrape([&catalogs, &loaded](metrics::Readings& readings) {
    const std::shared_ptr<const select::CatalogList> list = loaded.Get();
    for (const kube::ObjectPtr& object : catalogs.All())
      ReadCatalogSeries(*object, FindCatalog(list.get(), object->name), readings);
  });
}

}  // namespace chandler::controllers
