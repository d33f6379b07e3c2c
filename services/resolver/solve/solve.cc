#include "services/resolver/solve/solve.h"

#include <algorithm>
#include <map>

#include <absl/time/clock.h>

#include "services/resolver/select/resolve.h"

namespace chandler::solve {
namespace {

struct Present {
  const select::Installed* given = nullptr;
  const catalog::Bundle* bundle = nullptr;
  int32_t priority = 0;  // Of the catalog that `bundle` is from.

  Option ToOption() const { return {.bundle = bundle, .vetted = true}; }
};

// By package.
absl::StatusOr<std::map<std::string_view, Present>> FindInstalled(const Question& question,
                                                                  const select::CatalogList& catalogs) {
  absl::flat_hash_map<std::string_view, Present> by_name;
  for (const select::Installed& given : question.installed) by_name[given.name] = {&given};
  for (const select::Catalog& from : catalogs.catalogs()) {
    if (by_name.empty() || from.snapshot == nullptr) continue;
    for (const catalog::Package& package : from.snapshot->packages()) {
      for (const catalog::Bundle& bundle : package.bundles) {
        const auto found = by_name.find(bundle.name);
        if (found == by_name.end()) continue;
        Present& present = found->second;
        if (present.bundle == nullptr || from.priority > present.priority)
          present = {present.given, &bundle, from.priority};
      }
    }
  }
  std::map<std::string_view, Present> by_package;
  for (const select::Installed& given : question.installed) {
    const Present& present = by_name[given.name];
    if (present.bundle == nullptr) {
      return absl::InvalidArgumentError(
          fmt::format("no catalog has the installed bundle {}, so nobody can tell what it provides and needs",
                      Quote(given.name)));
    }
    const Present& first = by_package.emplace(present.bundle->package, present).first->second;
    if (first.bundle != present.bundle) {
      return absl::InvalidArgumentError(fmt::format("the installed bundles {} and {} are of one package",
                                                    Quote(first.bundle->name), Quote(given.name)));
    }
  }
  return by_package;
}

}  // namespace

absl::StatusOr<Answer> Solve(const Question& question, const select::CatalogList& catalogs) {
  Problem problem{.catalogs = SelectedCatalogs(catalogs, question.selector),
                  .deadline = absl::Now() + question.time_limit};
  ASSIGN_OR_RETURN(const auto installed, FindInstalled(question, catalogs));
  std::vector<select::Request> requests = question.requests;
  std::ranges::sort(requests, {}, [](const select::Request& one) {
    return std::tie(one.package, one.channels, one.range);
  });
  for (select::Request& request : requests) {
    const auto present = installed.find(request.package);
    if (present != installed.end()) request.installed = *present->second.given;
    const select::Decision decision = select::Resolve(request, catalogs);
    if (decision.failure) return Answer{.refusal = Answer::Refusal{request, *decision.failure}};
    Root& root = problem.roots.emplace_back(Root{.package = request.package});
    for (const catalog::Bundle* bundle : decision.candidates) {
      if (request.installed && bundle->name == request.installed->name) {
        root.options.push_back(present->second.ToOption());
      } else if (bundle->version) {
        root.options.push_back({bundle, decision.catalog});
      }
    }
  }
  for (const auto& [package, present] : installed) {
    if (!std::ranges::binary_search(requests, package, std::less(), &select::Request::package))
      problem.roots.push_back({Root::Kind::kInstalled, package, "", {present.ToOption()}});
  }
  ASSIGN_OR_RETURN(Outcome outcome, Search(problem));
  return Answer{.outcome = std::move(outcome), .request_count = requests.size()};
}

}  // namespace chandler::solve
