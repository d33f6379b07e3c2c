#include "services/resolver/catalog/snapshot.h"

#include <algorithm>

#include "services/resolver/catalog/builder.h"
#include "services/resolver/catalog/served_copy.h"
#include "services/resolver/catalog/walk.h"

namespace chandler::catalog {

absl::StatusOr<std::shared_ptr<const Snapshot>> Snapshot::Load(const std::filesystem::path& root,
                                                               const LoadOptions& options) {
  std::unique_ptr<ServedCopy> served;
  if (!options.served_folder.empty()) {
    ASSIGN_OR_RETURN(served, ServedCopy::Create(options.served_folder));
  }
  absl::Status written;
  auto snapshot = std::make_shared<Snapshot>();
  Builder builder(*snapshot);
  std::string stored;
  const std::vector<Fault> faults = WalkBlobs(root, [&](const Blob& blob) {
    stored.clear();
    if (served || options.digests) {
      json::AppendSorted(blob.content, stored);
      stored += '\n';
    }
    builder.Add(blob, options.digests ? stored : std::string_view());
    if (served) written = served->Append(builder.Keep(blob.key), stored);
    return written.ok() && !options.stop.stop_requested();
  });
  if (options.stop.stop_requested()) return absl::CancelledError("loading the catalog was cancelled");
  RETURN_IF_ERROR(written);
  if (served) RETURN_IF_ERROR(served->Flush());
  if (!faults.empty()) {
    const std::string others = faults.size() > 1 ? fmt::format(" (and {} more)", faults.size() - 1) : "";
    return absl::InvalidArgumentError(faults.front().ToText() + others);
  }
  builder.Finish();
  snapshot->served_copy_ = std::move(served);
  return snapshot;
}

const Package* Snapshot::Find(std::string_view package) const {
  const auto found = by_name_.find(package);
  return found == by_name_.end() ? nullptr : found->second;
}

std::span<const Bundle* const> Snapshot::Providers(const Gvk& gvk) const {
  const auto found = apis_.find(gvk);
  if (found == apis_.end()) return {};
  return found->second.providers;
}

std::vector<std::string> ChangedPackages(const Snapshot* before, const Snapshot* after) {
  std::vector<std::string> changed;
  if (before == after) return changed;
  const Snapshot none;
  if (before == nullptr) before = &none;
  if (after == nullptr) after = &none;
  for (const Package& old : before->packages()) {
    const Package* now = after->Find(old.name);
    if (now == nullptr || now->digest.empty() || now->digest != old.digest) changed.emplace_back(old.name);
  }
  for (const Package& now : after->packages()) {
    if (before->Find(now.name) == nullptr) changed.emplace_back(now.name);
  }
  std::ranges::sort(changed);
  return changed;
}

}  // namespace chandler::catalog
