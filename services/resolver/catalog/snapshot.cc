#include "services/resolver/catalog/snapshot.h"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include <absl/cleanup/cleanup.h>

#include "services/resolver/catalog/builder.h"
#include "services/resolver/catalog/walk.h"

namespace chandler::catalog {

absl::StatusOr<std::shared_ptr<const Snapshot>> Snapshot::Load(const std::filesystem::path& root,
                                                               const LoadOptions& options) {
  const bool serves = !options.served_copy.empty();
  const auto write_error = [&] { return absl::ErrnoToStatus(errno, options.served_copy.string()); };
  std::ofstream served;
  if (serves) served.open(options.served_copy, std::ios::binary);
  if (!served) return write_error();
  absl::Cleanup remove_served = [&] {
    std::error_code ignored;
    if (serves) std::filesystem::remove(options.served_copy, ignored);
  };

  auto snapshot = std::make_shared<Snapshot>();
  Builder builder(*snapshot);
  std::string stored;
  const std::vector<Fault> faults = WalkBlobs(root, [&](const Blob& blob) {
    stored.clear();
    if (serves || options.digests) {
      json::AppendSorted(blob.content, stored);
      stored += '\n';
    }
    builder.Add(blob, options.digests ? stored : std::string_view());
    if (serves) {
      served << stored;
      builder.AddServed(blob.key, stored.size());
    }
    return served && !options.stop.stop_requested();
  });
  if (options.stop.stop_requested()) return absl::CancelledError("loading the catalog was cancelled");
  if (serves) served.close();
  if (!served) return write_error();
  if (!faults.empty()) {
    const std::string others = faults.size() > 1 ? fmt::format(" (and {} more)", faults.size() - 1) : "";
    return absl::InvalidArgumentError(faults.front().ToText() + others);
  }
  builder.Finish();
  std::move(remove_served).Cancel();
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

std::vector<Extent> Snapshot::FindBlobs(const BlobKey& query) const {
  const auto fits = [](std::string_view wanted, std::string_view text) {
    return wanted.empty() || wanted == text;
  };
  std::vector<Extent> extents;
  uint64_t offset = 0;
  for (const auto& [key, size] : served_blobs_) {
    if (fits(query.package, key.package) && fits(query.schema, key.schema) && fits(query.name, key.name)) {
      if (extents.empty() || extents.back().offset + extents.back().size != offset)
        extents.push_back({offset});
      extents.back().size += size;
    }
    offset += size;
  }
  return extents;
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
