#include <fmt/ranges.h>

#include "cli/output.h"
#include "cli/resolver.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace {

const Option kWords = {
    .name = "WORD", .help = "Must occur in the name, the display name or a keyword", .repeats = true};

Row PackageRow(const v1::Package& package) {
  const char* note = !package.error().empty() ? "broken" : package.deprecated() ? "deprecated" : "";
  return {{package.name()},    {package.best_version()}, {package.default_channel()},
          {package.catalog()}, {note, Ink::kYellow},     {package.display_name()}};
}

absl::Status RunSearch(const Invocation& invocation) {
  v1::ListPackagesRequest request;
  request.set_query(fmt::to_string(fmt::join(invocation.All(kWords), " ")));
  request.set_catalog_selector(invocation.Get(kSelector));
  ASSIGN_OR_RETURN(const Resolver resolver, Resolver::Open(invocation));
  ASSIGN_OR_RETURN(const auto response,
                   resolver.AskAll<v1::ListPackagesResponse>("ListPackages", api::ListPackages, request));
  WarnOfUnreachable(response.unreachable(), invocation.session.err);
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    RETURN_IF_ERROR(PrintData(response, format, invocation.session.out));
  } else if (!response.packages().empty()) {
    std::vector<Row> rows;
    for (const v1::Package& package : response.packages()) rows.push_back(PackageRow(package));
    PrintTable(invocation.session.out, {"PACKAGE", "VERSION", "CHANNEL", "CATALOG", "NOTES", "DISPLAY NAME"},
               std::move(rows));
  }
  if (!response.packages().empty()) return absl::OkStatus();
  return absl::NotFoundError(request.query().empty() ? "no selected catalog has any package"
                                                     : "no package matches " + Quote(request.query()));
}

}  // namespace

Command SearchCommand() {
  return {.name = "search",
          .summary = "Find packages by name or keyword",
          .details =
              "Shows each package's best version and default channel, nearest matches first. Case does not\n"
              "matter. Without words it lists every package, and with no match it exits with 1.",
          .options = WithResolverOptions({kWords, kOutput}),
          .examples = {{"Operators for PostgreSQL", "postgres -c oci://quay.io/operatorhubio/catalog:latest"},
                       {"Every package of a cluster", ""}},
          .run = RunSearch};
}

}  // namespace chandler::cli
