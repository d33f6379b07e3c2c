#pragma once

#include <string>

#include "services/resolver/controllers/extension.h"
#include "services/resolver/controllers/services.h"

namespace chandler::controllers {

// Has each ClusterExtension's bundle chosen and deployed, and reports on it. Deleting the extension deletes
// its deployment, which tears the install down.
class ExtensionController {
 public:
  explicit ExtensionController(const Services& services);

  controller::Controller& runtime() { return controller_; }
  const mirror::Mirror& extensions() const { return extensions_; }

 private:
  absl::StatusOr<controller::Outcome> Reconcile(const std::string& name, controller::Pass& pass);
  absl::StatusOr<controller::Outcome> Converge(Extension& extension, const select::CatalogList& catalogs,
                                               controller::Pass& pass);
  absl::Status Remove(Extension& extension, controller::Pass& pass);
  absl::Status Report(Extension& extension, const json::Value& status, controller::Pass& pass);
  bool TakeCensus(const std::function<void(const Participant&)>& visit) const;

  const Services& services_;
  mirror::Mirror extensions_;  // Indexed by package.
  controller::Controller controller_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace chandler::controllers
