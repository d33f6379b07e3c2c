#include <algorithm>
#include <ostream>

#include <fmt/ranges.h>

#include "cli/output.h"
#include "cli/question.h"
#include "cli/tree.h"
#include "services/resolver/solve/conflict.h"

namespace chandler::cli {
namespace {

const Option kWanted = {.name = "PACKAGE",
                        .help = "A package to install or upgrade, as PACKAGE or PACKAGE/CHANNEL",
                        .required = true,
                        .repeats = true};
const Option kAlreadyInstalled = {.name = "--installed",
                                  .value = "BUNDLE@VERSION",
                                  .help = "It stays, unless its package is requested",
                                  .repeats = true};

absl::StatusOr<v1::SolveRequest> SolveRequestOf(const Invocation& invocation) {
  v1::SolveRequest request;
  request.set_catalog_selector(invocation.Get(kSelector));
  for (const std::string& wanted : invocation.All(kWanted)) {
    const size_t slash = wanted.find('/');
    if (wanted.empty() || slash == 0 || slash == wanted.size() - 1)
      return absl::InvalidArgumentError(fmt::format("{} is not PACKAGE or PACKAGE/CHANNEL", Quote(wanted)));
    v1::PackageRequest& one = *request.add_requests();
    one.set_package_name(wanted.substr(0, slash));
    if (slash != std::string::npos) one.add_channels(wanted.substr(slash + 1));
    one.set_catalog_selector(request.catalog_selector());
  }
  for (const std::string& installed : invocation.All(kAlreadyInstalled)) {
    ASSIGN_OR_RETURN(*request.add_installed(), ParseInstalled(installed));
  }
  return request;
}

void PrintSolution(const v1::SolveResponse& response, const Stream& out) {
  std::map<std::string_view, const v1::SolvedBundle*> by_package;
  for (const auto* list : {&response.bundles(), &response.kept()}) {
    for (const v1::SolvedBundle& bundle : *list) by_package[bundle.package_name()] = &bundle;
  }
  StringMap<size_t> index;
  for (const auto& entry : by_package) index.emplace(entry.first, index.size());
  std::vector<TreeNode> nodes;
  std::vector<size_t> roots;
  std::vector<size_t> needy;  // Installed bundles that something is added for.
  for (const auto& [package, bundle] : by_package) {
    const bool is_kept = bundle->catalog().empty();
    TreeNode node{{bundle->name(), is_kept ? Ink::kPlain : Ink::kGreen},
                  is_kept ? "installed" : "from " + bundle->catalog()};
    if (!bundle->channel().empty()) node.remark += ", channel " + bundle->channel();
    std::map<std::string_view, std::vector<std::string>> reasons;  // By provider.
    bool adds = false;
    for (const v1::Dependency& dependency : bundle->dependencies()) {
      const auto provider = by_package.find(dependency.provider());
      if (provider == by_package.end()) continue;
      reasons[provider->first].push_back(dependency.requirement());
      adds |= !provider->second->channel().empty();
    }
    for (const auto& [provider, requirements] : reasons)
      node.branches.push_back({index[provider], "for " + solve::ListText(requirements)});
    if (bundle->requested()) {
      roots.push_back(nodes.size());
    } else if (is_kept && adds) {
      needy.push_back(nodes.size());
    }
    nodes.push_back(std::move(node));
  }
  roots.insert(roots.end(), needy.begin(), needy.end());
  PrintTree(out, nodes, roots);
  std::vector<std::string> order;
  for (const v1::SolvedBundle& bundle : response.bundles()) order.push_back(Printable(bundle.name()));
  if (order.empty()) out.text << "\nNothing to install.\n";
  if (order.size() > 1) out.text << fmt::format("\nInstall in this order: {}\n", fmt::join(order, ", "));
}

absl::Status RunSolve(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const v1::SolveRequest request, SolveRequestOf(invocation));
  ASSIGN_OR_RETURN(const Resolver resolver, Resolver::Open(invocation));
  ASSIGN_OR_RETURN(const auto response, resolver.Ask<v1::SolveResponse>("Solve", api::Solve, request));
  if (const std::string format = invocation.Get(kOutput); format != "text")
    return PrintData(response, format, invocation.session.out);
  PrintSolution(response, invocation.session.out);
  return absl::OkStatus();
}

}  // namespace

Command SolveCommand() {
  return {.name = "solve",
          .summary = "Choose bundles for packages together with their dependencies",
          .details =
              "The tree shows why each bundle is there. If the requests conflict, it says how and\n"
              "exits with 1.",
          .options = WithResolverOptions({kWanted, kAlreadyInstalled, kOutput}),
          .examples = {{"What an operator brings with it", "kuadrant-operator -c ./community"},
                       {"Whether an upgrade suits what is installed",
                        "db/fast --installed db.v1.0.0@1.0.0 --installed shop.v1.0.0@1.0.0 -c ./catalog"}},
          .run = RunSolve};
}

}  // namespace chandler::cli
