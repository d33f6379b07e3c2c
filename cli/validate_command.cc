#include <ostream>

#include "cli/output.h"
#include "cli/resolver.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace {

// By catalog name, what comes before a file's name to say where it is.
using Places = TextMap;

// The files tell more than an index does, and a catalog that does not load has no index.
absl::StatusOr<v1::ListFaultsResponse> FaultsOfFiles(const Invocation& invocation, Places& places) {
  if (invocation.Has(kSelector))
    return absl::InvalidArgumentError(
        "--selector is for a resolver's catalogs; leave out a --catalog instead");
  ASSIGN_OR_RETURN(const std::vector<CatalogSource> sources, CatalogSources(invocation));
  v1::ListFaultsResponse response;
  for (const CatalogSource& source : sources) {
    ASSIGN_OR_RETURN(const std::filesystem::path root,
                     Locate(invocation, source.source, image::Content::kCatalog));
    std::error_code reported_on_reading;
    if (!source.source.starts_with(kImageScheme))
      places[source.name] = (is_directory(root, reported_on_reading) ? root : root.parent_path()) / "";
    for (const validate::Finding& finding : validate::CheckFiles(root))
      *response.add_faults() = api::ToProto(source.name, finding);
  }
  return response;
}

absl::StatusOr<v1::ListFaultsResponse> FaultsOfServer(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Resolver resolver, Resolver::Open(invocation));
  v1::ListFaultsRequest request;
  request.set_catalog_selector(invocation.Get(kSelector));
  return resolver.AskAll<v1::ListFaultsResponse>("ListFaults", api::ListFaults, request);
}

// As compilers do, so that editors can jump to it.
void PrintFault(const v1::Fault& fault, const Places& places, const Stream& out) {
  std::string place = fault.catalog() + (fault.file().empty() ? "" : ": ");
  if (places.contains(fault.catalog()) && !fault.file().empty()) place = Lookup(places, fault.catalog());
  place += fault.line() == 0 ? fault.file() : fmt::format("{}:{}", fault.file(), fault.line());
  const bool serves = fault.effect() == v1::FAULT_EFFECT_BREAKS_RULE;
  std::string label = serves ? "rule" : "catalog broken";
  if (fault.effect() == v1::FAULT_EFFECT_BREAKS_PACKAGE)
    label = fmt::format("package {} broken", Quote(fault.package_name()));
  out.text << fmt::format("{} {} {}\n", Paint(out, Ink::kBold, place + ":"),
                          Paint(out, serves ? Ink::kYellow : Ink::kRed, label + ":"),
                          Printable(fault.message()));
}

absl::Status RunValidate(const Invocation& invocation) {
  RETURN_IF_ERROR(Resolver::CheckOptions(invocation));
  Places places;
  ASSIGN_OR_RETURN(const v1::ListFaultsResponse response,
                   invocation.Has(kCatalog) ? FaultsOfFiles(invocation, places) : FaultsOfServer(invocation));
  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    RETURN_IF_ERROR(PrintData(response, format, out));
  } else {
    for (const v1::Fault& fault : response.faults()) PrintFault(fault, places, out);
    if (response.faults().empty()) out.text << Paint(out, Ink::kGreen, "No faults.") << '\n';
  }
  if (response.faults().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("found " + Counted(response.faults().size(), "fault"));
}

}  // namespace

Command ValidateCommand() {
  return {.name = "validate",
          .summary = "List every fault of a catalog, with file and line",
          .details =
              "A fault breaks the whole catalog, one package, or only an authoring rule, with which the\n"
              "catalog still serves. Any fault exits with 1. A server checks its index, which shows fewer\n"
              "than the files.",
          .options = WithResolverOptions({kOutput}),
          .examples = {{"Before you publish", "-c ./catalog"}, {"The catalogs of a cluster", ""}},
          .run = RunValidate};
}

}  // namespace chandler::cli
