#include <fmt/ranges.h>

#include "cli/output.h"
#include "cli/question.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace {

Row VersionRow(const v1::Bundle& bundle) {
  std::vector<std::string_view> channels;
  for (const v1::ChannelEntry& entry : bundle.entries()) channels.push_back(entry.channel());
  std::vector<std::string_view> notes;
  if (bundle.deprecated()) notes.emplace_back("deprecated");
  if (bundle.version().empty()) notes.emplace_back("bad version");
  if (!bundle.dependency_type().empty()) notes.emplace_back("has dependencies");
  return {{FullVersion(bundle)},
          {bundle.name()},
          {bundle.catalog()},
          {fmt::to_string(fmt::join(channels, ","))},
          {fmt::to_string(fmt::join(notes, ", ")), Ink::kYellow}};
}

absl::Status RunVersions(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const Resolver resolver, Resolver::Open(invocation));
  ASSIGN_OR_RETURN(const auto response,
                   resolver.AskAll<v1::ListBundlesResponse>("ListBundles", api::ListBundles,
                                                            ListBundlesRequestOf(invocation)));
  WarnOfUnreachable(response.unreachable(), invocation.session.err);
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    RETURN_IF_ERROR(PrintData(response, format, invocation.session.out));
  } else {
    std::vector<Row> rows;
    for (const v1::Bundle& bundle : response.bundles()) rows.push_back(VersionRow(bundle));
    PrintTable(invocation.session.out, {"VERSION", "BUNDLE", "CATALOG", "CHANNELS", "NOTES"},
               std::move(rows));
  }
  return absl::OkStatus();
}

}  // namespace

Command VersionsCommand() {
  return {.name = "versions",
          .summary = "List a package's bundles, best first",
          .details = "Deprecated bundles come last; the rest go by catalog priority, and then by version.",
          .options = WithResolverOptions({kPackage, kRange, kChannel, kOutput}),
          .examples = {{"Everything on offer", "etcd -c ./catalog"},
                       {"What a range admits in one channel",
                        "etcd --channel stable --version '>=0.9, <1' -c ./catalog"}},
          .run = RunVersions};
}

}  // namespace chandler::cli
