#include "cli/why.h"

#include <algorithm>
#include <ostream>

#include "cli/output.h"
#include "cli/tree.h"
#include "libs/common/conditions/condition.h"
#include "libs/common/kube/manifest.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/solve/conflict.h"
#include "services/resolver/solve/held.h"

namespace chandler::cli {
namespace {

// A bundle that is installed or rolling out.
struct Holding {
  std::string owner;
  int64_t revision = 0;
  bool installed = false;
  std::string added_for;
  std::shared_ptr<const solve::Held> held;
};

// By owner, from its highest revision that has succeeded on.
std::vector<Holding> ReadHoldings(std::span<const json::Value> sets,
                                  std::span<const json::Value> extensions) {
  TextMap added_for;
  for (const json::Value& extension : extensions) {
    added_for[fmt::format("ClusterExtension/{}", json::Text(extension, "metadata.name"))] =
        kube::LabelOf(extension, rollout::kAddedForLabel);
  }
  std::vector<Holding> holdings;
  std::map<std::string, int64_t> installed;  // The revision, by owner.
  for (const json::Value& set : sets) {
    const std::string_view package = kube::AnnotationOf(set, rollout::kPackageAnnotation);
    if (package.empty() || json::Text(set, "spec.lifecycleState") == "Archived") continue;
    const std::string owner = fmt::format("{}/{}", kube::LabelOf(set, rollout::kOwnerKindLabel),
                                          kube::LabelOf(set, rollout::kOwnerNameLabel));
    const Holding& added = holdings.emplace_back(Holding{
        owner, json::Integer(set, "spec.revision"),
        conditions::IsTrue(conditions::FromJson(json::Items(set, "status.conditions")), rollout::kSucceeded),
        std::string(Lookup(added_for, owner)),
        solve::Held::Parse(package, kube::AnnotationOf(set, rollout::kBundleNameAnnotation),
                           kube::AnnotationOf(set, rollout::kVersionAnnotation),
                           kube::AnnotationOf(set, rollout::kCatalogPropertiesAnnotation))});
    if (added.installed) installed[owner] = std::max(installed[owner], added.revision);
  }
  std::erase_if(holdings, [&](const Holding& one) { return one.revision < installed[one.owner]; });
  std::ranges::sort(holdings, {}, [](const Holding& one) { return std::tie(one.owner, one.revision); });
  return holdings;
}

std::vector<std::string> NeedsMetBy(const Holding& provider, const Holding& dependent) {
  std::vector<std::string> needs;
  for (const solve::Requirement& requirement : dependent.held->requirements()) {
    if (provider.owner != dependent.owner && requirement.PassedBy(provider.held->bundle()))
      needs.push_back(requirement.ToText());
  }
  return needs;
}

json::Object Identity(const Holding& holding) {
  const catalog::Bundle& bundle = holding.held->bundle();
  return {{"name", bundle.name}, {"packageName", bundle.package}, {"owner", holding.owner}};
}

}  // namespace

absl::Status PrintWhy(std::string_view package, std::span<const json::Value> sets,
                      std::span<const json::Value> extensions, std::string_view format, const Stream& out) {
  const std::vector<Holding> holdings = ReadHoldings(sets, extensions);
  std::vector<size_t> roots;
  for (size_t i = 0; i < holdings.size(); ++i) {
    if (holdings[i].held->bundle().package == package) roots.push_back(i);
  }
  if (roots.empty())
    return absl::NotFoundError(
        fmt::format("package {} is neither installed nor rolling out", Quote(package)));

  std::vector<TreeNode> nodes(holdings.size());
  json::Array bundles;
  std::vector<size_t> queue = roots;
  for (size_t next = 0; next < queue.size(); ++next) {
    const Holding& holding = holdings[queue[next]];
    TreeNode& node = nodes[queue[next]];
    node = {{std::string(holding.held->bundle().name), Ink::kGreen},
            fmt::format("{}{}, {}", holding.installed ? "" : "rolling out, ", holding.owner,
                        holding.added_for.empty() ? "requested" : "added for " + holding.added_for)};
    json::Array needed_by;
    for (size_t other = 0; other < holdings.size(); ++other) {
      const std::vector<std::string> needs = NeedsMetBy(holding, holdings[other]);
      if (needs.empty()) continue;
      node.branches.push_back({other, "needs " + solve::ListText(needs)});
      needed_by.emplace_back(Identity(holdings[other])).as_object()["requirements"] = json::ToArray(needs);
      if (std::ranges::find(queue, other) == queue.end()) queue.push_back(other);
    }
    json::Object& entry = bundles.emplace_back(Identity(holding)).as_object();
    entry["installed"] = holding.installed;
    entry["addedFor"] = holding.added_for;
    entry["neededBy"] = std::move(needed_by);
  }
  if (format != "text") return PrintData(json::Object{{"bundles", std::move(bundles)}}, format, out);
  PrintTree(out, nodes, roots);
  if (std::ranges::all_of(roots, [&](size_t root) { return nodes[root].branches.empty(); }))
    out.text << "No bundle that is installed or rolling out needs it.\n";
  return absl::OkStatus();
}

}  // namespace chandler::cli
