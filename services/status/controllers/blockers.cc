#include "services/status/controllers/blockers.h"

#include <vector>

#include "libs/common/controller/pass.h"
#include "libs/olm_v0/csv.h"
#include "services/status/aggregate/compatibility.h"

namespace chandler::status {
namespace {

aggregate::InstalledCsv CsvAsInstalled(const std::string& name, const kube::Object& csv) {
  return {name, Lookup(csv.annotations, olm_v0::kPropertiesAnnotation)};
}

aggregate::InstalledExtension RevisionAsInstalled(const std::string& name, const kube::Object& revision) {
  return {name, Lookup(revision.annotations, "olm.operatorframework.io/bundle-name"),
          Lookup(revision.annotations, "olm.properties")};
}

// Null if all are archived.
kube::ObjectPtr HighestActive(std::span<const kube::ObjectPtr> revisions) {
  kube::ObjectPtr highest;
  int64_t highest_number = 0;
  for (const kube::ObjectPtr& revision : revisions) {
    const json::Value fields = controller::FieldsOf(*revision);
    const int64_t number = json::Integer(fields, "spec.revision");
    if (json::Text(fields, "spec.lifecycleState") == "Archived" || (highest && number <= highest_number))
      continue;
    highest = revision;
    highest_number = number;
  }
  return highest;
}

}  // namespace

void Blockers::PutCsv(const std::string& name, const kube::ObjectPtr& csv) {
  const bool blocks = csv && !olm_v0::IsCopy(*csv, controller::FieldsOf(*csv)) &&
                      aggregate::CheckCompatibility(cluster_version_, std::vector{CsvAsInstalled(name, *csv)},
                                                    {}) != aggregate::Compatible();
  Keep(csvs_, name, blocks ? csv : nullptr);
}

void Blockers::PutExtension(const std::string& name, std::span<const kube::ObjectPtr> revisions) {
  const kube::ObjectPtr revision = HighestActive(revisions);
  const bool blocks =
      revision &&
      aggregate::CheckCompatibility(
          cluster_version_, {}, std::vector{RevisionAsInstalled(name, *revision)}) != aggregate::Compatible();
  Keep(revisions_, name, blocks ? revision : nullptr);
}

void Blockers::Keep(ByName& blockers, const std::string& name, const kube::ObjectPtr& blocker) {
  const bool has_changed =
      blocker ? std::exchange(blockers[name], blocker) != blocker : blockers.erase(name) > 0;
  if (has_changed) finding_.reset();
}

const conditions::Condition& Blockers::Finding() {
  if (finding_) return *finding_;
  std::vector<aggregate::InstalledCsv> csvs;
  csvs.reserve(csvs_.size());
  for (const auto& [name, csv] : csvs_) csvs.push_back(CsvAsInstalled(name, *csv));
  std::vector<aggregate::InstalledExtension> extensions;
  extensions.reserve(revisions_.size());
  for (const auto& [name, revision] : revisions_) extensions.push_back(RevisionAsInstalled(name, *revision));
  return finding_.emplace(aggregate::CheckCompatibility(cluster_version_, csvs, extensions));
}

}  // namespace chandler::status
