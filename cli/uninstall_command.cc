#include <ostream>

#include "cli/belongings.h"
#include "cli/change.h"
#include "cli/extension.h"
#include "cli/output.h"
#include "cli/settle.h"
#include "cli/terminal.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/rollout/names.h"

namespace chandler::cli {
namespace {

const Option kDeleteUserData = {.name = "--delete-data",
                                .help = "Also delete its custom resources, namespaces, volumes and claims"};

void PrintBelongings(std::string_view heading, std::span<const Belonging> belongings, const Stream& stream) {
  if (belongings.empty()) return;
  stream.text << Paint(stream, Ink::kBold, heading) << '\n';
  std::vector<Row> rows;
  for (const Belonging& belonging : belongings) {
    std::string content = belonging.ref.gvk.kind == "Namespace" ? "with everything in it" : "";
    if (belonging.instances) content = Counted(*belonging.instances, "instance");
    if (!belonging.problem.empty()) content = "content unknown: " + belonging.problem;
    rows.push_back({{belonging.ref.gvk.kind},
                    {belonging.ref.ns + (belonging.ref.ns.empty() ? "" : "/") + belonging.ref.name},
                    {std::move(content), Ink::kYellow}});
  }
  PrintTable(stream, {}, std::move(rows), "  ");
}

// "3 custom resources, 1 namespace, 0 volumes and 2 claims".
std::string TotalsOf(std::span<const Belonging> belongings) {
  size_t instances = 0;
  bool is_partial = false;
  std::map<std::string, size_t> kinds;
  for (const Belonging& belonging : belongings) {
    instances += belonging.instances.value_or(0);
    is_partial = is_partial || (belonging.ref.gvk.kind == kube::kCrdKind.kind && !belonging.instances);
    ++kinds[belonging.ref.gvk.kind];
  }
  return fmt::format("{}{}, {}, {} and {}", is_partial ? "at least " : "",
                     Counted(instances, "custom resource"), Counted(kinds["Namespace"], "namespace"),
                     Counted(kinds["PersistentVolume"], "volume"),
                     Counted(kinds["PersistentVolumeClaim"], "claim"));
}

json::Array BelongingsAsData(std::span<const Belonging> belongings) {
  json::Array items;
  for (const Belonging& belonging : belongings) {
    json::Object item = {
        {"kind", belonging.ref.gvk.kind}, {"namespace", belonging.ref.ns}, {"name", belonging.ref.name}};
    if (belonging.instances) item["instances"] = *belonging.instances;
    if (!belonging.problem.empty()) item["problem"] = belonging.problem;
    items.emplace_back(std::move(item));
  }
  return items;
}

absl::Status StartUninstall(kube::Client& client, const json::Value& extension, bool delete_data) {
  const std::string name = kube::NameOf(extension);
  const std::string_view uid = json::Text(extension, "metadata.uid");
  const auto mark = [&](std::string_view value) {
    return Amend(client, name, [&](json::Value& latest) {
      if (json::Text(latest, "metadata.uid") != uid)
        return absl::AbortedError(name + " has been replaced meanwhile");
      Annotate(latest, rollout::kUninstallAnnotation, value);
      return absl::OkStatus();
    });
  };
  if (delete_data) RETURN_IF_ERROR(mark(rollout::kDeleteData));
  absl::Status deleted = client.Send(kube::Delete({controllers::kExtensionKind, "", name}, uid)).status();
  if (deleted.ok() || absl::IsNotFound(deleted)) return absl::OkStatus();
  // Left in place, the mark would make somebody else's plain deletion take the data.
  if (delete_data && !mark(kube::AnnotationOf(extension, rollout::kUninstallAnnotation)).ok()) {
    return absl::UnavailableError(
        fmt::format("{}\nRemove the annotation {} from {}.", deleted, rollout::kUninstallAnnotation, name));
  }
  return deleted;
}

absl::Status AwaitUninstalled(const Invocation& invocation, kube::Client& client,
                              const json::Value& extension) {
  const std::string name = kube::NameOf(extension);
  return AwaitProgress(invocation, name, [&]() -> absl::StatusOr<Progress> {
    const absl::StatusOr<json::Value> latest = ReadExtension(client, name);
    if (absl::IsNotFound(latest.status())) return Progress{Progress::kDone};
    RETURN_IF_ERROR(latest);
    if (json::At(*latest, "metadata.uid") != json::At(extension, "metadata.uid"))
      return Progress{Progress::kDone};
    const ExtensionView view(*latest);
    const conditions::Condition* progressing = view.Condition("Progressing");
    if (progressing == nullptr || !progressing->message.starts_with("uninstalling"))
      return Progress{Progress::kUnderWay, "uninstalling"};
    return Progress{Progress::kSlow, progressing->message};
  });
}

absl::Status RunUninstall(const Invocation& invocation) {
  RETURN_IF_ERROR(CheckWaitOptions(invocation));
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  const std::string name = invocation.Get(kExtensionName);
  ASSIGN_OR_RETURN(const json::Value extension, ReadExtension(*client, name));
  const Session& session = invocation.session;
  const bool is_marked = kube::AnnotationOf(extension, rollout::kUninstallAnnotation) == rollout::kDeleteData;
  if (is_marked && !invocation.Has(kDeleteUserData)) {
    Warn(session.err, fmt::format("{} has the annotation {}: {}, so its data goes with it", name,
                                  rollout::kUninstallAnnotation, rollout::kDeleteData));
  }
  const bool delete_data = is_marked || invocation.Has(kDeleteUserData);
  auto revisions = ReadRevisions(*client, name);
  if (absl::IsPermissionDenied(revisions.status()) && !delete_data) {
    Warn(session.err, fmt::format("cannot tell what is kept: {}", revisions.status()));
    revisions.emplace();
  }
  RETURN_IF_ERROR(revisions);
  ASSIGN_OR_RETURN(const auto belongings, FindBelongings(*client, *revisions, /*only_owned=*/true));
  const bool is_dry = invocation.Has(kDryRun);
  const std::string format = invocation.Get(kOutput);
  std::vector<Belonging> doomed;
  std::vector<Belonging> kept;
  for (const Belonging& belonging : belongings)
    (delete_data || belonging.is_unused_crd() ? doomed : kept).push_back(belonging);

  if (delete_data) {
    const Stream& shown = is_dry && format == "text" ? session.out : session.err;
    PrintBelongings("Besides the operator, this deletes:", doomed, shown);
    shown.text << fmt::format("In all: {}.\n", TotalsOf(doomed));
  }
  if (!is_dry) {
    if (delete_data)
      RETURN_IF_ERROR(Confirm(invocation, fmt::format("Uninstall {} and delete its data?", name)));
    RETURN_IF_ERROR(StartUninstall(*client, extension, delete_data));
  }
  const bool waits = !is_dry && !invocation.Has(kNoWait);
  if (waits) {
    RETURN_IF_ERROR(AwaitUninstalled(invocation, *client, extension));
    // What is left is the truth. Kept objects have lost their owner's marks, like those that were never its
    // own.
    ASSIGN_OR_RETURN(kept, FindBelongings(*client, *revisions, /*only_owned=*/false));
    const auto among = [](const std::vector<Belonging>& all, const Belonging& one) {
      return std::ranges::count(all, one.ref, &Belonging::ref) > 0;
    };
    std::erase_if(kept, [&](const Belonging& one) { return !among(belongings, one); });
    doomed = belongings;
    std::erase_if(doomed, [&](const Belonging& one) { return among(kept, one); });
  }
  if (format != "text") {
    return PrintData(
        json::Object{{"name", name}, {"deleted", BelongingsAsData(doomed)}, {"kept", BelongingsAsData(kept)}},
        format, session.out);
  }
  session.out.text << fmt::format("{} {}.\n",
                                  is_dry  ? "Would uninstall"
                                  : waits ? "Uninstalled"
                                          : "Uninstalling",
                                  name);
  PrintBelongings(waits ? "Kept, for a later install of the package to take back:" : "To be kept:", kept,
                  session.out);
  return absl::OkStatus();
}

}  // namespace

Command UninstallCommand() {
  return {.name = "uninstall",
          .summary = "Remove an operator, and keep its data unless told otherwise",
          .details =
              "CRDs that have instances are kept, and so are the bundle's namespaces, volumes and claims.\n"
              "--delete-data counts them, asks, and deletes them too.",
          .options = WithChangeOptions({kExtensionName, kDeleteUserData, kYes}),
          .examples = {{"Keep the data", "etcd"}, {"See what else would go", "etcd --delete-data --dry-run"}},
          .run = RunUninstall};
}

}  // namespace chandler::cli
