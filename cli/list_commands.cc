#include <ostream>

#include <fmt/ranges.h>

#include "cli/extension.h"
#include "cli/history.h"
#include "cli/output.h"
#include "cli/standing.h"
#include "cli/terminal.h"
#include "libs/common/base/clock.h"
#include "services/resolver/controllers/kinds.h"

// `list` and `history`: the commands that only read extensions.
namespace chandler::cli {
namespace {

const Option kListedNamespace = {
    .name = "--namespace", .value = "NAME", .help = "Only the operators that run there", .letter = 'n'};

// `items` for programs, or else a table of `rows`.
absl::Status PrintListing(const Invocation& invocation, json::Array items,
                          const std::vector<std::string_view>& headings, std::vector<Row> rows,
                          std::string_view if_empty) {
  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    json::Object data;
    data["items"] = std::move(items);
    return PrintData(data, format, out);
  }
  if (rows.empty()) {
    out.text << if_empty << '\n';
  } else {
    PrintTable(out, headings, std::move(rows));
  }
  return absl::OkStatus();
}

// Which of "package", "channel" and "bundle" are.
std::vector<std::string> DeprecatedParts(const ExtensionView& view) {
  std::vector<std::string> parts;
  for (const auto& [type, part] :
       {std::pair("PackageDeprecated", "package"), std::pair("ChannelDeprecated", "channel"),
        std::pair("BundleDeprecated", "bundle")}) {
    const conditions::Condition* found = view.Condition(type);
    if (found != nullptr && found->status == conditions::Truth::kTrue) parts.emplace_back(part);
  }
  return parts;
}

absl::Status RunList(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  const auto extensions = ReadAll(*client, {controllers::kExtensionKind});
  RETURN_IF_ERROR(ExplainMissingApi(extensions.status()));
  json::Array items;
  std::vector<Row> rows;
  for (const json::Value& extension : *extensions) {
    const std::string ns(json::Text(extension, "spec.namespace"));
    if (invocation.Has(kListedNamespace) && ns != invocation.Get(kListedNamespace)) continue;
    const ExtensionView view(extension);
    Standing standing = StandingOf(kExtensionLine, extension);
    if (standing.state == "Deprecated") standing = {.state = "Installed"};  // That has a column of its own.
    if (view.is_leaving())
      standing = {.level = Level::kNotice, .state = "Uninstalling", .message = standing.message};
    const Offer offer = view.offer();
    const std::vector<std::string> deprecated = DeprecatedParts(view);
    items.emplace_back(json::Object{{"name", view.name()},
                                    {"package", view.package()},
                                    {"namespace", ns},
                                    {"version", view.version()},
                                    {"healthy", standing.level != Level::kUnhealthy},
                                    {"state", standing.state},
                                    {"message", standing.level == Level::kHealthy ? "" : standing.message},
                                    {"upgradeVersion", offer.version},
                                    {"upgradeReason", offer.reason},
                                    {"deprecated", json::ToArray(deprecated)}});
    rows.push_back(
        {{std::string(view.name())},
         {std::string(view.package())},
         {ns},
         {std::string(view.version())},
         {standing.state, InkOf(standing.level)},
         {offer.version.empty() ? "" : fmt::format("{} ({})", offer.version, offer.reason), Ink::kCyan},
         {fmt::format("{}", fmt::join(deprecated, ", ")), Ink::kYellow}});
  }
  return PrintListing(invocation, std::move(items),
                      {"NAME", "PACKAGE", "NAMESPACE", "VERSION", "STATE", "UPGRADE", "DEPRECATED"},
                      std::move(rows), "No extensions.");
}

absl::Status RunHistory(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  RETURN_IF_ERROR(ReadExtension(*client, invocation.Get(kExtensionName)));
  ASSIGN_OR_RETURN(const auto revisions, ReadRevisions(*client, invocation.Get(kExtensionName)));
  json::Array items;
  std::vector<Row> rows;
  for (const Release& release : HistoryOf(revisions)) {
    const std::string created = FormatTimestamp(release.created);
    items.emplace_back(json::Object{{"revision", release.number},
                                    {"version", release.version},
                                    {"bundle", release.bundle},
                                    {"state", release.state},
                                    {"created", created},
                                    {"rolledBackFrom", release.rolled_back_from}});
    rows.push_back({{std::to_string(release.number)},
                    {release.version},
                    {release.state, release.state == "Installed" ? Ink::kGreen : Ink::kPlain},
                    {created},
                    {release.rolled_back_from.empty() ? "" : "rollback from " + release.rolled_back_from}});
  }
  return PrintListing(invocation, std::move(items), {"REVISION", "VERSION", "STATE", "CREATED", "NOTE"},
                      std::move(rows), "No revisions.");
}

}  // namespace

Command ListCommand() {
  return {.name = "list",
          .summary = "List the extensions, with their health, waiting upgrades and deprecations",
          .details = "'status' says why one is unhealthy.",
          .options = WithClusterOptions({kListedNamespace, kOutput}),
          .examples = {{"All of them", ""}, {"For a script", "-o json"}},
          .run = RunList};
}

Command HistoryCommand() {
  return {.name = "history",
          .summary = "List the revisions of an extension that Chandler retains",
          .details = "An Abandoned revision was replaced before it became ready.",
          .options = WithClusterOptions({kExtensionName, kOutput}),
          .examples = {{"What a rollback can go to", "etcd"}},
          .run = RunHistory};
}

}  // namespace chandler::cli
