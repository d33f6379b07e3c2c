#include "cli/change.h"

#include <ostream>

#include "cli/extension.h"
#include "cli/output.h"
#include "cli/settle.h"
#include "cli/terminal.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/rollout/field_diff.h"

namespace chandler::cli {
namespace {

void PrintChanges(const json::Value& before, const json::Value& after, const Stream& out) {
  for (const rollout::FieldChange& field : rollout::DiffObjects(before, after)) {
    if (!field.before.empty())
      out.text << Paint(out, Ink::kRed, fmt::format("- {}: {}", field.path, field.before)) << '\n';
    if (!field.after.empty())
      out.text << Paint(out, Ink::kGreen, fmt::format("+ {}: {}", field.path, field.after)) << '\n';
  }
}

// What the user can do about a version that is not being applied.
std::string AdviceOn(const ExtensionView& view, std::string_view program) {
  const Offer offer = view.offer();
  if (offer.reason == controllers::kAwaitingApproval)
    return fmt::format("{} awaits approval: {} approve {}", offer.version, program, view.name());
  if (!view.Annotation(controllers::kRollbackAnnotation).empty())
    return fmt::format("It stays there until: {} upgrade {}", program, view.name());
  if (offer.reason == controllers::kOutsideRange)
    return fmt::format("{} is outside its version range: {} upgrade {} --latest", offer.version, program,
                       view.name());
  return "";
}

void PrintSettled(const ExtensionView& view, const Session& session) {
  session.out.text << Paint(session.out, Ink::kGreen,
                            fmt::format("{} is at {}.", view.name(), view.version()))
                   << '\n';
  // After a semicolon, the message names what holds a newer version back.
  const std::string& message = view.Condition("Progressing")->message;
  if (const size_t more = message.find("; "); more != std::string::npos)
    Warn(session.err, message.substr(more + 2));
  if (const std::string_view deprecation = view.deprecation(); !deprecation.empty())
    Remark(session.err, Ink::kYellow, "deprecated", deprecation);
  if (const std::string advice = AdviceOn(view, session.program); !advice.empty())
    session.out.text << Printable(advice) << '\n';
}

}  // namespace

std::vector<Option> WithChangeOptions(std::vector<Option> options) {
  options.insert(options.end(), {kDryRun, kTimeout, kNoWait, kOutput});
  return WithClusterOptions(std::move(options));
}

void Annotate(json::Value& extension, std::string_view key, std::string_view value) {
  json::Object& annotations = json::Edit(extension, "metadata.annotations");
  if (value.empty()) {
    annotations.stable_erase(key);
  } else {
    annotations[key] = value;
  }
}

json::Value ManifestOf(const json::Value& object) {
  json::Object metadata = {{"name", json::Text(object, "metadata.name")}};
  for (const char* field : {"labels", "annotations"}) {
    json::Object members = json::Members(json::At(object, "metadata"), field);
    members.stable_erase(kube::kLastAppliedAnnotation);
    if (!members.empty()) metadata[field] = std::move(members);
  }
  return json::Object{{"apiVersion", json::At(object, "apiVersion")},
                      {"kind", json::At(object, "kind")},
                      {"metadata", std::move(metadata)},
                      {"spec", json::At(object, "spec")}};
}

absl::StatusOr<json::Value> Amend(kube::Client& client, const std::string& name, const Amendment& amendment) {
  constexpr int kMaxConflicts = 10;  // Mostly with Chandler's writes to the status.
  for (int conflicts = 0;; ++conflicts) {
    ASSIGN_OR_RETURN(json::Value stored, ReadExtension(client, name));
    json::Value wanted = stored;
    RETURN_IF_ERROR(amendment(wanted));
    if (ManifestOf(wanted) == ManifestOf(stored)) return stored;
    json::Array patch;
    const auto set = [&](std::string_view path, const json::Value& value) {
      patch.emplace_back(json::Object{{"op", "add"}, {"path", path}, {"value", value}});
    };
    set("/metadata/resourceVersion", json::At(stored, "metadata.resourceVersion"));
    set("/metadata/annotations", json::Members(wanted, "metadata.annotations"));
    set("/spec", json::At(wanted, "spec"));
    absl::StatusOr<json::Value> written =
        client.ReadJson(kube::JsonPatch({controllers::kExtensionKind, "", name}, json::Serialize(patch)));
    if (!absl::IsAborted(written.status()) || conflicts == kMaxConflicts) return written;
  }
}

absl::Status Conclude(const Invocation& invocation, kube::Client& client, const json::Value& written,
                      std::string_view version) {
  const absl::StatusOr<json::Value> outcome = AwaitSettled(invocation, client, written, version);
  if (absl::IsFailedPrecondition(outcome.status()) &&
      ExtensionView(written).Annotation(controllers::kRollbackAnnotation).empty()) {
    const std::string name = kube::NameOf(written);
    // The installed revision and a newer one.
    if (json::Items(ReadExtension(client, name).value_or(nullptr), "status.activeRevisions").size() > 1) {
      return absl::FailedPreconditionError(
          fmt::format("{}\nTo go back: {} rollback {}", outcome.status(), invocation.session.program, name));
    }
  }
  ASSIGN_OR_RETURN(const json::Value settled, outcome);
  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kOutput); format != "text")
    return PrintData(ManifestOf(settled), format, out);
  const ExtensionView view(settled);
  if (invocation.Has(kNoWait)) {
    out.text << fmt::format("The request for {} is stored.\n", view.name());
  } else {
    PrintSettled(view, invocation.session);
  }
  return absl::OkStatus();
}

absl::Status ChangeExtension(const Invocation& invocation, kube::Client& client, const Amendment& amendment,
                             std::string_view version) {
  RETURN_IF_ERROR(CheckWaitOptions(invocation));
  const std::string name = invocation.Get(kExtensionName);
  const Amendment guarded = [&](json::Value& extension) {
    return ExtensionView(extension).is_leaving()
               ? absl::FailedPreconditionError(name + " is being uninstalled")
               : amendment(extension);
  };
  if (!invocation.Has(kDryRun)) {
    ASSIGN_OR_RETURN(const json::Value written, Amend(client, name, guarded));
    return Conclude(invocation, client, written, version);
  }
  ASSIGN_OR_RETURN(json::Value extension, ReadExtension(client, name));
  const json::Value before = ManifestOf(extension);
  RETURN_IF_ERROR(guarded(extension));
  const json::Value after = ManifestOf(extension);
  const Stream& out = invocation.session.out;
  if (const std::string format = invocation.Get(kOutput); format != "text")
    return PrintData(after, format, out);
  out.text << fmt::format(fmt::runtime(before == after ? "Would leave {} as it is.\n" : "Would change {}:\n"),
                          name);
  PrintChanges(before, after, out);
  return absl::OkStatus();
}

}  // namespace chandler::cli
