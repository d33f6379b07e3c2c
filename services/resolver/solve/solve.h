#pragma once

#include <optional>
#include <vector>

#include "services/resolver/select/failure.h"
#include "services/resolver/solve/search.h"

// Solves several requests at once, without a cluster.
namespace chandler::solve {

// Real catalogs take milliseconds.
inline constexpr absl::Duration kTimeLimit = absl::Seconds(10);

struct Question {
  std::vector<select::Request> requests;  // Without `installed`. Their order makes no difference.

  // Each has the package and the properties of the catalog bundle of its name. It stays, unless its package
  // is requested.
  std::vector<select::Installed> installed;

  selector::Selector selector;  // Chooses the catalogs that dependencies come from.
  absl::Duration time_limit = kTimeLimit;
};

struct Answer {
  struct Refusal {
    select::Request request;
    select::Failure failure;
  };

  std::optional<Refusal> refusal;  // A request without candidates. Then nothing was solved.
  Outcome outcome;                 // Installed bundles that stay are picks without a catalog.
  size_t request_count = 0;        // The roots below this number are the requests.
};

// InvalidArgument: no catalog has an installed bundle. Otherwise it fails as Search does.
absl::StatusOr<Answer> Solve(const Question& question, const select::CatalogList& catalogs);

}  // namespace chandler::solve
