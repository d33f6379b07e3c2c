#pragma once

#include <optional>
#include <vector>

#include "services/resolver/select/catalogs.h"
#include "services/resolver/select/failure.h"
#include "services/resolver/select/request.h"

// Chooses a package's bundle by OLM v1's rules. Results point into the CatalogList, which must outlive them.
namespace chandler::select {

struct Decision {
  // The winning catalog's bundles that pass the request, best first. Empty exactly when there is a failure.
  std::vector<const catalog::Bundle*> candidates;
  std::optional<Failure> failure;

  // Where deprecations come from: the winning catalog, or after a failure the one that outranks every other
  // that holds the package or might. Both are null if there is no such catalog.
  const Catalog* catalog = nullptr;
  const catalog::Package* package = nullptr;

  // Null after a failure. A winner has a version. Its dependencies play no part here.
  const catalog::Bundle* winner() const { return candidates.empty() ? nullptr : candidates.front(); }

  // Whether the installed bundle should stay the target, with no error reported.
  bool FallsBack() const { return failure && failure->falls_back; }
};

// A selected catalog without content, or whose copy of the package is broken, fails the decision only if
// some content of it could change the answer.
Decision Resolve(const Request& request, const CatalogList& catalogs);

struct Offer {
  const Catalog* catalog = nullptr;
  const catalog::Package* package = nullptr;
  const catalog::Bundle* bundle = nullptr;
};

struct Offers {
  // Not deprecated first, then by catalog priority, by version and by catalog name.
  std::vector<Offer> offers;
  std::vector<const Catalog*> unreadable;  // Selected, but without content or with the package broken.
  std::optional<Failure> failure;          // Set exactly when there are no offers.
};

// The bundles that pass the request in every selected catalog, tied or outranked ones included.
Offers ListOffers(const Request& request, const CatalogList& catalogs);

}  // namespace chandler::select
