#include <ostream>

#include "cli/extension.h"
#include "cli/migrate/olm_v0.h"
#include "cli/migrate_inquiry.h"
#include "cli/migrate_steps.h"
#include "cli/output.h"
#include "cli/resolver.h"
#include "cli/settle.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace migration {
namespace {

const Option kSubjects = {
    .name = "NAME", .help = "A Subscription, or a ClusterServiceVersion", .repeats = true};
const Option kWhere = {.name = "--namespace", .value = "NAME", .help = "Their namespace", .letter = 'n'};
const Option kEvery = {.name = "--all", .help = "Every operator, or with --namespace every one there"};
const Option kNewName = {
    .name = "--name", .value = "NAME", .help = "The extension's name, if not the package's"};

absl::StatusOr<migrate::Request> RequestOf(const Invocation& invocation) {
  const std::span<const std::string> names = invocation.All(kSubjects);
  if (names.empty() != invocation.Has(kEvery))
    return absl::InvalidArgumentError("give the names of Subscriptions or ClusterServiceVersions, or --all");
  RETURN_IF_ERROR(invocation.RefuseEmpty({kSubjects, kWhere, kNewName}));
  if (!names.empty() && !invocation.Has(kWhere))
    return absl::InvalidArgumentError("give --namespace with a name");
  if (invocation.Has(kNewName) && names.size() != 1)
    return absl::InvalidArgumentError("--name is for one operator");
  RETURN_IF_ERROR(CheckWaitOptions(invocation));
  return migrate::Request{{names.begin(), names.end()}, invocation.Get(kWhere), invocation.Get(kNewName)};
}

void PrintMove(const migrate::Move& move, const Stream& stream) {
  const json::Value& spec = json::At(move.extension, "spec");
  std::vector<Row> rows;
  const auto add = [&](std::string heading, const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
      if (!line.empty()) rows.push_back({{std::exchange(heading, ""), Ink::kFaint}, {line}});
    }
  };
  const auto described = [](const std::vector<kube::Ref>& refs, const std::vector<kube::Ref>& but = {}) {
    std::vector<std::string> lines;
    for (const kube::Ref& ref : refs) {
      if (std::ranges::count(but, ref) == 0) lines.push_back(migrate::Describe(ref));
    }
    return lines;
  };
  std::vector<std::string> settings;
  for (const auto& member : json::Members(spec, "config.inline.deploymentConfig"))
    settings.emplace_back(member.key());
  const std::vector<std::string> channels = json::Texts(spec, "source.catalog.channels");
  add("Version", {fmt::format("{}, from catalog {}", move.version, move.catalog())});
  add("Channel", channels);
  const bool is_manual = ExtensionView(move.extension).is_manual();
  add("Upgrades", {channels.empty() ? "none" : is_manual ? "on approval" : "automatic"});
  add("Watches", {move.watched.empty() ? "all namespaces" : "namespace " + move.watched});
  add("Account", {std::string(json::Text(spec, "serviceAccount.name"))});
  add("Config", {fmt::format("{}", fmt::join(settings, ", "))});
  add("Needs", move.needs);
  add("Takes over", described(move.adopted));
  add("Leaves", described(move.kept));
  std::vector<kube::Ref> first = {{olm_v0::kCsvKind, move.ns(), move.csv()}};
  if (!move.subscription().empty())
    first.insert(first.begin(), {migrate::kSubscriptionKind, move.ns(), move.subscription()});
  first.insert(first.end(), move.reissued.begin(), move.reissued.end());
  add("Deletes", described(first));
  add("Then deletes", described(move.discarded, move.adopted));
  stream.text << Paint(stream, Ink::kBold,
                       fmt::format("{}/{} -> ClusterExtension {}{}", move.ns(), move.csv(), move.name(),
                                   move.is_resumed ? " (begun earlier)" : ""))
              << '\n';
  PrintTable(stream, {}, std::move(rows), "  ");
}

absl::Status PrintExtensions(const Invocation& invocation, const std::vector<migrate::Move>& moves) {
  json::Array items;
  for (const migrate::Move& move : moves) items.push_back(move.extension);
  return PrintList(std::move(items), invocation.Get(kOutput), invocation.session.out);
}

absl::Status Migrate(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const migrate::Request request, RequestOf(invocation));
  ASSIGN_OR_RETURN(const std::unique_ptr<kube::Client> client, ConnectToCluster(invocation));
  ASSIGN_OR_RETURN(const migrate::Snapshot cluster, ReadSnapshot(*client));
  migrate::Survey survey = migrate::TakeSurvey(cluster, request);
  std::vector<migrate::Move> shown = std::move(survey.finished);
  ASSIGN_OR_RETURN(migrate::Plan plan, Inquire(invocation, *client, cluster, std::move(survey)));
  std::vector<std::string>& refusals = plan.findings.refusals;
  ASSIGN_OR_RETURN(const std::vector<std::string> obstacles, Rehearse(invocation, *client, plan.moves));
  refusals.insert(refusals.end(), obstacles.begin(), obstacles.end());
  if (!refusals.empty()) {
    return absl::FailedPreconditionError(fmt::format("nothing was changed, for {}:\n- {}",
                                                     Counted(refusals.size(), "reason"),
                                                     fmt::join(refusals, "\n- ")));
  }

  const bool is_text = invocation.Get(kOutput) == "text";
  const Stream& stream = is_text ? invocation.session.out : invocation.session.err;
  for (const migrate::Move& move : shown)
    stream.text << Printable(
                       fmt::format("{} has moved already, to ClusterExtension {}.", move.csv(), move.name()))
                << '\n';
  if (shown.empty() && plan.moves.empty()) stream.text << "OLM v0 has no operators to move.\n";
  for (const migrate::Move& move : plan.moves) PrintMove(move, stream);
  for (const std::string& note : plan.findings.notes) Remark(stream, Ink::kYellow, "note", note);
  if (!plan.moves.empty() && !invocation.Has(kDryRun)) {
    RETURN_IF_ERROR(Confirm(
        invocation, fmt::format("Move {}? Each restarts once.", Counted(plan.moves.size(), "operator"))));
    if (const absl::Status moved = CarryOut(invocation, *client, plan.moves); !moved.ok()) {
      return {absl::IsFailedPrecondition(moved) ? moved.code() : absl::StatusCode::kUnavailable,
              fmt::format("{}\nThe move is not finished. Run the same command again to go on.", moved)};
    }
    for (const migrate::Move& move : plan.moves)
      stream.text << Printable(fmt::format("Moved {} to ClusterExtension {}.", move.csv(), move.name()))
                  << '\n';
  }
  shown.insert(shown.end(), plan.moves.begin(), plan.moves.end());
  return is_text ? absl::OkStatus() : PrintExtensions(invocation, shown);
}

}  // namespace
}  // namespace migration

Command MigrateCommand() {
  using namespace migration;
  return {.name = "migrate",
          .summary = "Move operators from OLM v0 to ClusterExtensions",
          .details =
              "Shows its plan and asks. The extension takes the running objects over at the installed\n"
              "version, and then follows the Subscription's channel. If anything cannot be carried over,\n"
              "nothing is changed. After an interruption, run the same command again.",
          .options = WithRemoteOptions({kSubjects, kWhere, kEvery, kNewName, kDryRun, kYes, kOutput, kTimeout,
                                        kCertProvider, kSelector}),
          .examples = {{"Move one operator", "etcd -n team-a"},
                       {"See what stands in the way of moving them all", "--all --dry-run"},
                       {"Write the ClusterExtensions for Git", "--all --dry-run -o yaml"}},
          .run = Migrate};
}

}  // namespace chandler::cli
