#include "cli/cluster.h"
#include "cli/output.h"
#include "cli/resolver.h"
#include "cli/terminal.h"

namespace chandler::cli {
namespace {

const Option kPreviewed = {.name = "NAME",
                           .help = "A ClusterExtension in the cluster, or with -f in the file"};
const Option kPreviewFile = {.name = "--filename",
                             .value = "FILE",
                             .help = "Holds a ClusterExtension that is not applied yet; - is standard input",
                             .letter = 'f',
                             .takes_path = true};
const Option kPreviewRange = {
    .name = "--version", .value = "RANGE", .help = "As if it asked for this version or range; '' for any"};
const Option kPreviewChannel = {
    .name = "--channel", .value = "NAME", .help = "As if it followed these channels", .repeats = true};
const Option kPreviewRollback = {
    .name = "--rollback-to", .value = "VERSION", .help = "As if it were rolled back"};
const Option kPreviewFull = {.name = "--full",
                             .help = "Show every changed field whole, and the objects to be created"};
const Option kFailOn = {.name = "--fail-on",
                        .value = "WHAT",
                        .help = "Exit with 1 on these; each includes those before it",
                        .choices = {"blockers", "permissions", "changes"}};

absl::StatusOr<std::string> ManifestIn(const std::string& path, const std::string& name) {
  ASSIGN_OR_RETURN(std::vector<json::Value> documents, ReadDocuments(path));
  std::erase_if(documents, [&](const json::Value& document) {
    return json::Text(document, "kind") != "ClusterExtension" ||
           (!name.empty() && json::Text(document, "metadata.name") != name);
  });
  if (documents.size() == 1) return json::Serialize(documents.front());
  return absl::InvalidArgumentError(
      fmt::format("{} holds {}{}{}", path, Counted(documents.size(), "ClusterExtension"),
                  name.empty() ? "" : " named " + Quote(name),
                  documents.size() > 1 && name.empty() ? "; name the one to preview" : ""));
}

absl::StatusOr<v1::PreviewRequest> PreviewRequestOf(const Invocation& invocation) {
  v1::PreviewRequest request;
  if (invocation.Has(kPreviewFile)) {
    ASSIGN_OR_RETURN(*request.mutable_manifest(),
                     ManifestIn(invocation.Get(kPreviewFile), invocation.Get(kPreviewed)));
  } else if (invocation.Has(kPreviewed)) {
    request.set_name(invocation.Get(kPreviewed));
  } else {
    return absl::InvalidArgumentError("name an extension, or give a manifest with -f");
  }
  if (invocation.Has(kPreviewRange)) request.set_version_range(invocation.Get(kPreviewRange));
  for (const std::string& channel : invocation.All(kPreviewChannel)) request.add_channels(channel);
  request.set_rollback_to(invocation.Get(kPreviewRollback));
  return request;
}

std::string PreviewHeadline(const v1::PreviewResponse& preview) {
  const std::string& from = preview.installed().version();
  const std::string& to = preview.bundle().version();
  switch (preview.action()) {
    case v1::PREVIEW_ACTION_INSTALL:
      return fmt::format("install {}", to);
    case v1::PREVIEW_ACTION_UPGRADE:
      return fmt::format("upgrade {} to {}{}", from, to, preview.needs_approval() ? ", once approved" : "");
    case v1::PREVIEW_ACTION_RECONFIGURE:
      return fmt::format("reconfigure {}", to);
    case v1::PREVIEW_ACTION_ROLL_BACK:
      return fmt::format("roll back {} to {}", from, to);
    default:
      return from.empty() ? "nothing to install" : fmt::format("stays at {}", from);
  }
}

void PrintFieldChanges(const Stream& out, const v1::ObjectChange& change, bool full) {
  constexpr int kBriefFields = 10;
  constexpr size_t kBriefBytes = 100;
  const auto shown = [&](const std::string& value, Ink ink) {
    const std::string_view start = full ? value : CutAtCharacter(value, kBriefBytes);
    return value.empty()
               ? "(none)"
               : Paint(out, ink, fmt::format("{}{}", start, start.size() < value.size() ? "..." : ""));
  };
  const int count = full ? change.fields_size() : std::min(change.fields_size(), kBriefFields);
  for (int i = 0; i < count; ++i) {
    const v1::FieldChange& field = change.fields(i);
    if (!field.path().empty()) {
      out.text << fmt::format("      {}: {} -> {}\n", Printable(field.path()),
                              shown(field.before(), Ink::kRed), shown(field.after(), Ink::kGreen));
    } else if (full) {
      out.text << fmt::format("      {}\n", shown(field.after(), Ink::kGreen));
    }
  }
  if (count < change.fields_size())
    out.text << fmt::format("      and {} more; see --full\n", change.fields_size() - count);
}

void PrintObjectChanges(const Stream& out, const v1::PreviewResponse& preview, bool full) {
  static const std::map<v1::ChangeType, Cell> verbs = {{v1::CHANGE_TYPE_CREATE, {"create", Ink::kGreen}},
                                                       {v1::CHANGE_TYPE_UPDATE, {"update", Ink::kYellow}},
                                                       {v1::CHANGE_TYPE_DELETE, {"delete", Ink::kRed}},
                                                       {v1::CHANGE_TYPE_KEEP, {"keep", Ink::kCyan}}};
  if (!preview.changes().empty()) out.text << fmt::format("\n{}\n", Paint(out, Ink::kBold, "Objects"));
  for (const v1::ObjectChange& change : preview.changes()) {
    const Cell verb = verbs.contains(change.type()) ? verbs.at(change.type()) : Cell{"change"};
    out.text << fmt::format(
        "  {} {}{}{}\n", Paint(out, verb.ink, verb.text),
        Printable(fmt::format("{} {}{}{}", change.kind(), change.namespace_(),
                              change.namespace_().empty() ? "" : "/", change.name())),
        change.type() == v1::CHANGE_TYPE_KEEP ? ", which the bundle drops, for its data" : "",
        change.estimated() ? " (estimated)" : "");
    PrintFieldChanges(out, change, full);
  }
}

void PrintPreview(const Stream& out, const v1::PreviewResponse& preview, bool full) {
  const auto section = [&](std::string_view title, Ink ink, const auto& items, const auto& text_of) {
    if (!items.empty()) out.text << fmt::format("\n{}\n", Paint(out, ink, title));
    for (const auto& item : items) {
      const std::string& text = text_of(item);
      std::string_view indent = "  ";
      for (const std::string_view line : Split(text, '\n'))
        out.text << fmt::format("{}{}\n", std::exchange(indent, "    "), Printable(line));
    }
  };
  out.text << fmt::format("{}: {}\n", Paint(out, Ink::kBold, preview.name()),
                          Printable(PreviewHeadline(preview)));
  section("Dependencies", Ink::kBold, preview.dependencies(), [](const v1::PreviewDependency& dependency) {
    return fmt::format("{}: {}", dependency.requirement(),
                       dependency.provider().empty() ? "not installed" : dependency.provider());
  });
  std::vector<std::string> deprecations;
  for (const type::v1::Condition& condition : preview.conditions()) {
    if (condition.status() == "True" && condition.type() != "Deprecated")
      deprecations.push_back(fmt::format("{}: {}", condition.type(), Trim(condition.message())));
  }
  section("Deprecations", Ink::kYellow, deprecations, std::identity());
  PrintObjectChanges(out, preview, full);
  section("Permissions gained", Ink::kYellow, preview.gained_permissions(), std::identity());
  section("CRD findings", Ink::kYellow, preview.crd_findings(), [](const v1::CrdFinding& finding) {
    return fmt::format("{}: {}", finding.crd(), finding.message());
  });
  section("Warnings", Ink::kYellow, preview.warnings(), std::identity());
  section("Blockers", Ink::kRed, preview.blockers(), std::identity());
}

absl::Status RunPreview(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const v1::PreviewRequest request, PreviewRequestOf(invocation));
  ASSIGN_OR_RETURN(const Remote remote, Remote::Connect(invocation));
  v1::PreviewResponse preview;
  RETURN_IF_ERROR(remote.Call("/chandler.resolver.v1.ResolverService/Preview", request, preview));
  if (const std::string format = invocation.Get(kOutput); format != "text") {
    RETURN_IF_ERROR(PrintData(preview, format, invocation.session.out));
  } else {
    PrintPreview(invocation.session.out, preview, invocation.Has(kPreviewFull));
  }
  const std::string gate = invocation.Get(kFailOn);
  if (!preview.blockers().empty())
    return absl::FailedPreconditionError(Counted(preview.blockers().size(), "blocker"));
  if (gate != "blockers" && !preview.gained_permissions().empty())
    return absl::FailedPreconditionError("the operator would gain permissions");
  if (gate == "changes" && preview.action() != v1::PREVIEW_ACTION_NONE)
    return absl::FailedPreconditionError("there would be changes");
  return absl::OkStatus();
}

}  // namespace

Command PreviewCommand() {
  return {.name = "preview",
          .summary = "Show what an install, upgrade or rollback would do",
          .details =
              "Shows the bundle, dependencies, deprecations, changes to objects, new permissions, CRD\n"
              "findings and every blocker. It changes nothing, and hides the values of Secrets. A blocker\n"
              "exits with 1.",
          .options = WithRemoteOptions({kPreviewed, kPreviewFile, kPreviewRange, kPreviewChannel,
                                        kPreviewRollback, kPreviewFull, kFailOn, kOutput}),
          .examples = {{"The upgrade that waits for approval", "etcd"},
                       {"Moving a pin", "etcd --version 0.9.4"},
                       {"A gate for a change in Git", "-f etcd.yaml --fail-on permissions"}},
          .run = RunPreview};
}

}  // namespace chandler::cli
