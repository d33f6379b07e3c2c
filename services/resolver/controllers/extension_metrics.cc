#include "services/resolver/controllers/extension_metrics.h"

#include "libs/common/conditions/condition.h"
#include "libs/common/controller/pass.h"
#include "libs/common/metrics/metrics.h"
#include "services/resolver/controllers/steering.h"

namespace chandler::controllers {
namespace {

void ReadExtension(const kube::Object& extension, metrics::Readings& readings) {
  const json::Value fields = controller::FieldsOf(extension);
  readings.Add("chandler_extension_info", "A ClusterExtension, with its installed version if it has one.",
               {{"name", extension.name},
                {"package", std::string(json::Text(fields, "spec.source.catalog.packageName"))},
                {"version", std::string(json::Text(fields, "status.install.bundle.version"))}},
               1);
  for (const conditions::Condition& condition :
       conditions::FromJson(json::Items(fields, "status.conditions"))) {
    if (condition.type == kUpgradeAvailable) {
      readings.Add("chandler_extension_upgrade_available",
                   "A newer version that an extension's settings hold back.",
                   {{"name", extension.name},
                    {"reason", condition.reason},
                    {"version", std::string(Split(condition.message, ' ').front())}},
                   1);
    } else if (condition.type == "Deprecated") {
      readings.Add("chandler_extension_deprecated",
                   "Whether an extension's package, channel or bundle is deprecated.",
                   {{"name", extension.name}}, condition.status == conditions::Truth::kTrue ? 1 : 0);
    } else if (condition.type == "Installed" || condition.type == "Available" ||
               condition.type == "Progressing") {
      readings.Add("chandler_extension_condition",
                   "An extension's Installed, Available or Progressing condition.",
                   {{"name", extension.name},
                    {"condition", condition.type},
                    {"status", std::string(conditions::ToText(condition.status))},
                    {"reason", condition.reason}},
                   1);
    }
  }
}

}  // namespace

Subscription PublishExtensionMetrics(const mirror::Mirror& extensions) {
  return metrics::OnScrape([&extensions](metrics::Readings& readings) {
    for (const kube::ObjectPtr& extension : extensions.All()) ReadExtension(*extension, readings);
  });
}

}  // namespace chandler::controllers
