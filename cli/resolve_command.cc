#include "cli/output.h"
#include "cli/question.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace {

void PrintDecision(const v1::ResolveRequest& request, const v1::ResolveResponse& response,
                   const Stream& out) {
  const v1::Bundle& bundle = response.bundle();
  std::vector<Row> rows = {{{"Bundle:", Ink::kBold}, {bundle.name(), Ink::kGreen}},
                           {{"Version:", Ink::kBold}, {FullVersion(bundle)}},
                           {{"Catalog:", Ink::kBold}, {bundle.catalog()}},
                           {{"Image:", Ink::kBold}, {bundle.image()}}};
  if (bundle.deprecated()) rows.front().back() = {bundle.name() + " (deprecated)", Ink::kYellow};
  if (request.has_installed()) {
    const std::string& installed = request.installed().name();
    rows.push_back({{"Change:", Ink::kBold},
                    {installed == bundle.name() ? "none; it is installed" : "replaces " + installed}});
  }
  if (!bundle.dependency_type().empty())
    rows.push_back(
        {{"Note:", Ink::kBold},
         {fmt::format("it has dependencies ({}), which play no part here", bundle.dependency_type())}});
  PrintTable(out, {}, std::move(rows));
  for (const type::v1::Condition& condition : response.conditions()) {
    // Deprecated only joins the messages of the others.
    if (condition.status() == "True" && condition.type() != "Deprecated")
      Remark(out, Ink::kYellow, condition.type(), condition.message());
  }
}

absl::Status RunResolve(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const v1::ResolveRequest request, ResolveRequestOf(invocation));
  ASSIGN_OR_RETURN(const Resolver resolver, Resolver::Open(invocation));
  ASSIGN_OR_RETURN(const auto response, resolver.Ask<v1::ResolveResponse>("Resolve", api::Resolve, request));
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    RETURN_IF_ERROR(PrintData(response, format, invocation.session.out));
  } else {
    PrintDecision(request, response, invocation.session.out);
  }
  return absl::OkStatus();
}

}  // namespace

Command ResolveCommand() {
  return {.name = "resolve",
          .summary = "Say which bundle an install or an upgrade would get",
          .details =
              "The answer is the one that a ClusterExtension gets, with its deprecations. If no bundle\n"
              "matches, or catalogs tie, it says why and exits with 1.",
          .options = WithResolverOptions({kPackage, kRange, kChannel, kInstalled, kPolicy, kOutput}),
          .examples = {{"The best 1.x in a catalog image",
                        "cert-manager --version 1.x -c oci://quay.io/operatorhubio/catalog:latest"},
                       {"The next upgrade, with your own catalog ranked higher",
                        "etcd --installed etcd.v0.9.2@0.9.2 -c ./community -c mine:10=./catalog"},
                       {"What a cluster would install", "etcd -o json"}},
          .run = RunResolve};
}

}  // namespace chandler::cli
