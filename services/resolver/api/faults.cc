#include "services/resolver/api/faults.h"

#include "services/resolver/api/errors.h"
#include "services/resolver/api/paging.h"

namespace chandler::api {

v1::Fault ToProto(std::string_view catalog_name, const validate::Finding& finding) {
  static_assert(static_cast<int>(validate::Effect::kBreaksRule) + 1 == v1::FAULT_EFFECT_BREAKS_RULE);
  v1::Fault proto;
  proto.set_catalog(std::string(catalog_name));
  proto.set_file(Escaped(finding.fault.file));  // A file's name need not be UTF-8.
  proto.set_line(static_cast<int32_t>(finding.fault.line));
  proto.set_package_name(finding.package);
  proto.set_effect(static_cast<v1::FaultEffect>(static_cast<int>(finding.effect) + 1));
  proto.set_message(finding.fault.message);
  return proto;
}

absl::Status ListFaults(const select::CatalogList& catalogs, const v1::ListFaultsRequest& request,
                        v1::ListFaultsResponse& response) {
  return FaultLister().List(catalogs, request, response);
}

const FaultLister::Findings& FaultLister::FindingsOf(
    const std::shared_ptr<const catalog::Snapshot>& snapshot) {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(findings_, [](const auto& entry) { return entry.first.expired(); });
  const auto [entry, is_new] = findings_.try_emplace(snapshot);
  if (is_new) entry->second = validate::CheckIndex(*snapshot);
  return entry->second;
}

absl::Status FaultLister::List(const select::CatalogList& catalogs, const v1::ListFaultsRequest& request,
                               v1::ListFaultsResponse& response) {
  ASSIGN_OR_RETURN(const selector::Selector chosen, ParseSelector(request.catalog_selector()));
  ASSIGN_OR_RETURN(const Page page, Page::Open(catalogs, "faults " + request.catalog_selector(),
                                               request.page_size(), request.page_token()));
  std::vector<std::pair<std::string_view, validate::Finding>> found;
  for (const select::Catalog& one : catalogs.catalogs()) {
    if (!chosen.Matches(one.labels)) continue;
    if (one.snapshot == nullptr) {
      const std::string why = one.problem.empty() ? "" : ": " + one.problem;
      found.emplace_back(one.name, validate::Finding{.effect = validate::Effect::kBreaksCatalog,
                                                     .fault = {.message = "it has no content yet" + why}});
      continue;
    }
    for (const validate::Finding& finding : FindingsOf(one.snapshot)) found.emplace_back(one.name, finding);
  }
  for (const auto& [name, finding] : page.Of(found)) *response.add_faults() = ToProto(name, finding);
  response.set_next_page_token(page.NextToken(found.size()));
  return absl::OkStatus();
}

}  // namespace chandler::api
