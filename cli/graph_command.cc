#include <ostream>

#include "cli/graph.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace {

const Option kGraphOutput = OutputOption({"text", "mermaid", "dot", "json", "yaml"});

absl::Status RunGraph(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const v1::ResolveRequest request, ResolveRequestOf(invocation));
  ASSIGN_OR_RETURN(const Resolver resolver, Resolver::Open(invocation));
  v1::ListBundlesRequest listing = ListBundlesRequestOf(invocation);
  listing.clear_version_range();
  ASSIGN_OR_RETURN(const auto offered,
                   resolver.AskAll<v1::ListBundlesResponse>("ListBundles", api::ListBundles, listing));
  if (offered.bundles().empty())
    return absl::InternalError("the resolver listed no bundle, and gave no reason");
  // The graph is most useful when it shows why nothing can be chosen.
  const auto decision = resolver.Ask<v1::ResolveResponse>("Resolve", api::Resolve, request);
  if (absl::IsInvalidArgument(decision.status())) return decision.status();
  if (!decision.ok()) Warn(invocation.session.err, fmt::format("no bundle is chosen: {}", decision.status()));

  const Graph graph = BuildGraph(request, offered, decision.ok() ? decision->bundle() : v1::Bundle());
  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kGraphOutput); format == "text") {
    PrintAsText(graph, out);
  } else if (format == "mermaid") {
    out.text << ToMermaid(graph);
  } else if (format == "dot") {
    out.text << ToDot(graph);
  } else {
    RETURN_IF_ERROR(PrintData(ToJson(graph), format, out));
  }
  return absl::OkStatus();
}

}  // namespace

Command GraphCommand() {
  return {
      .name = "graph",
      .summary = "Show a package's upgrade graph",
      .details =
          "Marks the installed bundle, the one that 'resolve' chooses, and deprecated ones; --version and\n"
          "--policy affect only that choice. Of a bundle's skipRange edges, the one that leads furthest in\n"
          "each channel is drawn; the installed bundle has all of its own.",
      .options = WithResolverOptions({kPackage, kRange, kChannel, kInstalled, kPolicy, kGraphOutput}),
      .examples = {{"Where an installed bundle can go", "etcd --installed etcd.v0.9.2@0.9.2 -c ./catalog"},
                   {"One channel as a picture",
                    "etcd --channel stable -c ./catalog -o dot | dot -Tsvg > etcd.svg"}},
      .run = RunGraph};
}

}  // namespace chandler::cli
