#include <algorithm>

#include <absl/strings/ascii.h>

#include "services/resolver/api/answers.h"
#include "services/resolver/api/errors.h"
#include "services/resolver/api/paging.h"

// The calls that list catalogs and packages.
namespace chandler::api {
namespace {

enum class Relevance { kExactName, kInName, kElsewhere, kNone };

struct Hit {
  Relevance relevance;
  const catalog::Package* package;
  const select::Catalog* catalog;
};

// `word` is in lower case.
bool Mentions(std::string_view text, std::string_view word) {
  return word.empty() || !std::ranges::search(text, word, {}, absl::ascii_tolower).empty();
}

Relevance RelevanceOf(const catalog::Package& package, std::span<const std::string_view> words) {
  if (words.size() == 1 && package.name == words.front()) return Relevance::kExactName;
  Relevance relevance = Relevance::kInName;
  for (const std::string_view word : words) {
    if (Mentions(package.name, word)) continue;
    if (!Mentions(package.display_name, word) && !Mentions(package.keywords, word)) return Relevance::kNone;
    relevance = Relevance::kElsewhere;
  }
  return relevance;
}

void Describe(const Hit& hit, v1::Package& proto) {
  const catalog::Package& package = *hit.package;
  proto.set_name(std::string(package.name));
  proto.set_catalog(hit.catalog->name);
  proto.set_display_name(std::string(package.display_name));
  proto.set_default_channel(std::string(package.default_channel));
  for (const catalog::Channel& channel : package.channels) proto.add_channels(std::string(channel.name));
  if (!package.bundles.empty() && package.bundles.front().version) {
    proto.set_best_version(std::string(package.bundles.front().version->text));
  }
  proto.set_bundle_count(static_cast<int32_t>(package.bundles.size()));
  proto.set_deprecated(std::ranges::count(package.deprecations, catalog::Deprecation::Scope::kPackage,
                                          &catalog::Deprecation::scope) > 0);
  if (package.error) proto.set_error(package.error->ToText());
}

}  // namespace

absl::Status ListCatalogs(const select::CatalogList& catalogs, const v1::ListCatalogsRequest& request,
                          v1::ListCatalogsResponse& response) {
  ASSIGN_OR_RETURN(const Page page,
                   Page::Open(catalogs, "catalogs", request.page_size(), request.page_token()));
  for (const select::Catalog& one : page.Of(catalogs.catalogs())) {
    v1::Catalog& proto = *response.add_catalogs();
    proto.set_name(one.name);
    proto.set_priority(one.priority);
    proto.mutable_labels()->insert(one.labels.begin(), one.labels.end());
    proto.set_image(one.image);
    proto.set_serving(one.snapshot != nullptr);
    proto.set_problem(one.problem);
    if (one.snapshot != nullptr)
      proto.set_package_count(static_cast<int32_t>(one.snapshot->packages().size()));
  }
  response.set_next_page_token(page.NextToken(catalogs.catalogs().size()));
  return absl::OkStatus();
}

absl::Status ListPackages(const select::CatalogList& catalogs, const v1::ListPackagesRequest& request,
                          v1::ListPackagesResponse& response) {
  RETURN_IF_ERROR(CheckLength("query", request.query(), kMaxNameBytes));
  ASSIGN_OR_RETURN(const selector::Selector chosen, ParseSelector(request.catalog_selector()));
  const std::string question = fmt::format("packages {:?} {:?}", request.query(), request.catalog_selector());
  ASSIGN_OR_RETURN(const Page page,
                   Page::Open(catalogs, question, request.page_size(), request.page_token()));

  const std::string query = absl::AsciiStrToLower(request.query());
  const std::vector<std::string_view> words = Split(Trim(query), ' ');
  std::vector<Hit> hits;
  for (const select::Catalog& one : catalogs.catalogs()) {
    if (!chosen.Matches(one.labels)) continue;
    if (one.snapshot == nullptr) {
      response.add_unreachable(one.name);
      continue;
    }
    for (const catalog::Package& package : one.snapshot->packages()) {
      const Relevance relevance = RelevanceOf(package, words);
      if (relevance != Relevance::kNone) hits.push_back({relevance, &package, &one});
    }
  }
  std::ranges::sort(
      hits, {}, [](const Hit& hit) { return std::tie(hit.relevance, hit.package->name, hit.catalog->name); });
  for (const Hit& hit : page.Of(hits)) Describe(hit, *response.add_packages());
  response.set_next_page_token(page.NextToken(hits.size()));
  return absl::OkStatus();
}

}  // namespace chandler::api
