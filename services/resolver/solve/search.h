#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/common/selector/selector.h"
#include "services/resolver/select/catalogs.h"
#include "services/resolver/solve/conflict.h"
#include "services/resolver/solve/requirement.h"

// The one solver. Results point into the catalogs and the roots' bundles, which must outlive them.
namespace chandler::solve {

struct Option {
  const catalog::Bundle* bundle = nullptr;
  const select::Catalog* catalog =
      nullptr;               // Null if it is installed; then unusable requirements are ignored.
  std::string_view channel;  // For an added dependency, the channel that offers it.
  bool settled = false;      // None of its requirements count.
  bool vetted = false;       // It may share APIs with others that are vetted.
};

// A package that somebody has or asks for.
struct Root {
  enum class Kind {
    kRequested,  // One option must be selected.
    kInstalled,  // The same, with one option.
    kLeaving,    // Like kInstalled, but it meets no requirement.
    kReserved,  // Selected only to meet a requirement, and then before any other package and from no catalog.
  };

  Kind kind = Kind::kRequested;
  std::string_view package;
  std::string_view owner;       // For messages; may be empty.
  std::vector<Option> options;  // Best first.
};

struct Problem {
  std::vector<Root> roots;                       // An earlier one gets its preference first.
  std::vector<const select::Catalog*> catalogs;  // Where dependencies come from.
  absl::Time deadline = absl::InfiniteFuture();
};

// A selected bundle.
struct Pick {
  struct Link {
    Requirement requirement;
    size_t provider = 0;  // An index of the picks.
  };

  Option option;
  std::optional<size_t> root;  // None for an added dependency.
  std::vector<Link> needs;
};

struct Outcome {
  std::vector<Pick> picks;  // Each after those it needs, except within a cycle. Empty if there is a conflict.
  std::optional<Conflict> conflict;
  bool used_sat = false;  // Only if taking the best choice at every step leads nowhere.
};

// Selects at most one bundle for each package and one provider for each API, so that all requirements are
// met. It looks only at what the roots can reach, and equal problems get equal outcomes. DeadlineExceeded:
// time ran out. Unavailable: a catalog without content could change a dependency.
absl::StatusOr<Outcome> Search(const Problem& problem);

std::vector<const select::Catalog*> SelectedCatalogs(const select::CatalogList& catalogs,
                                                     const selector::Selector& selector);

}  // namespace chandler::solve
