#pragma once

#include "services/resolver/controllers/extension.h"
#include "services/resolver/controllers/services.h"

// Takes a ClusterExtension over from OLM v1, with no catalog or registry. docs/from-olm-v1.md has the rules.
namespace chandler::controllers {

// Whether OLM v1 has had the extension since Chandler last did. It makes no request.
bool NeedsTakeover(const Extension& extension, const rollout::Mirrors& mirrors);

// Takes the next steps, and reports a failure in the extension's status. Each step can be repeated:
// the objects lose OLM's owner references, they become a revision, that counts as having succeeded, OLM's
// revisions are deleted, and at last OLM's finalizers make way for ours. `subject` stands for `extension`.
absl::StatusOr<controller::Outcome> TakeOver(const Services& services, const Extension& extension,
                                             const Subject& subject, controller::Pass& pass);

// OLM v1 did not record what the catalog says of a bundle. This adds it to a revision that was taken over,
// once a catalog has the bundle, and returns whether it wrote anything.
absl::StatusOr<bool> RecordCatalogFacts(const Services& services, const Extension& extension,
                                        const Subject& subject, const select::CatalogList& catalogs,
                                        controller::Pass& pass);

}  // namespace chandler::controllers
