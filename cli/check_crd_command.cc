#include <ostream>

#include "cli/output.h"
#include "cli/resolver.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace {

const Option kOldCrd = {.name = "OLD",
                        .help = "A file with the CRD as it is; - is standard input",
                        .required = true,
                        .takes_path = true};
const Option kNewCrd = {
    .name = "NEW", .help = "A file with the CRD as it would be", .required = true, .takes_path = true};

// The one CRD among the file's objects, which may stand in a List.
absl::StatusOr<json::Value> ReadOneCrd(const std::string& path) {
  ASSIGN_OR_RETURN(const std::vector<json::Value> documents, ReadDocuments(path));
  std::vector<const json::Value*> crds;
  const auto consider = [&](const json::Value& object) {
    if (json::Text(object, "kind") == "CustomResourceDefinition") crds.push_back(&object);
  };
  for (const json::Value& document : documents) {
    consider(document);
    std::ranges::for_each(json::Items(document, "items"), consider);
  }
  if (crds.size() == 1) return *crds.front();
  return absl::InvalidArgumentError(
      fmt::format("{}: expected one CustomResourceDefinition, found {}", path, crds.size()));
}

absl::Status RunCheckCrd(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const json::Value live, ReadOneCrd(invocation.Get(kOldCrd)));
  ASSIGN_OR_RETURN(const json::Value proposed, ReadOneCrd(invocation.Get(kNewCrd)));
  const std::string name = Quote(json::Text(proposed, "metadata.name"));
  if (const std::string old_name = Quote(json::Text(live, "metadata.name")); old_name != name)
    Warn(invocation.session.err, fmt::format("{} and {} are different CRDs", old_name, name));
  v1::CheckCrdRequest request;
  request.set_old_crd(json::Serialize(live));
  request.set_new_crd(json::Serialize(proposed));
  ASSIGN_OR_RETURN(const Resolver resolver, Resolver::Open(invocation, Resolver::Catalogs::kUnused));
  const auto check = [](const select::CatalogList& /*catalogs*/, const v1::CheckCrdRequest& asked,
                        v1::CheckCrdResponse& answer) { return api::CheckCrd(asked, answer); };
  ASSIGN_OR_RETURN(const auto response, resolver.Ask<v1::CheckCrdResponse>("CheckCrd", check, request));
  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    RETURN_IF_ERROR(PrintData(response, format, out));
  } else {
    for (const v1::CrdProblem& problem : response.problems())
      out.text << Printable(problem.message()) << '\n';
    if (response.problems().empty())
      out.text << Paint(out, Ink::kGreen, "The change to " + name + " is safe.") << '\n';
  }
  if (response.problems().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("the change to {} is unsafe: {}", name, Counted(response.problems().size(), "problem")));
}

}  // namespace

Command CheckCrdCommand() {
  return {.name = "check-crd",
          .summary = "Say whether a change to a CRD is safe for its stored objects",
          .details =
              "This is the check that comes before an upgrade. The stored versions are OLD's\n"
              "status.storedVersions, or else its storage version. An unsafe change exits with 1.",
          .options = {kOldCrd, kNewCrd, kOutput, kServer, kInsecure},
          .examples = {{"Two releases", "1.0.0/manifests/crd.yaml 1.1.0/manifests/crd.yaml"},
                       {"Against a cluster", "<(kubectl get crd widgets.example.com -o yaml) crd.yaml"}},
          .run = RunCheckCrd};
}

}  // namespace chandler::cli
