#include "cli/request.h"

#include <ostream>

#include "cli/extension.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/settle.h"
#include "cli/terminal.h"
#include "libs/common/selector/selector.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/version/range.h"

namespace chandler::cli {
namespace {

const Option kFromCatalog = {.name = "--catalog",
                             .value = "NAME",
                             .help = "Use only these ClusterCatalogs",
                             .letter = 'c',
                             .repeats = true};
const Option kCatalogLabels = {.name = "--selector",
                               .value = "KEY=VALUE,...",
                               .help = "Use only the catalogs with these labels",
                               .letter = 'l'};
const Option kInlineConfig = {.name = "--config",
                              .value = "FILE",
                              .help = "The whole of spec.config.inline; - is standard input",
                              .takes_path = true};
const Option kApprovalMode = {.name = "--approval",
                              .value = "MODE",
                              .help = "Whether upgrades wait for 'approve'",
                              .choices = {"automatic", "manual"}};
const Option kInstallDependencies = {.name = "--install-dependencies",
                                     .help = "Let Chandler add the extensions that it needs"};

// Null if the options leave it alone.
absl::StatusOr<json::Value> CatalogSelectorOf(const Invocation& invocation) {
  json::Value chosen;
  if (invocation.Has(kCatalogLabels)) {
    const std::string text = invocation.Get(kCatalogLabels);
    for (const std::string_view term : Split(text, ',')) {
      const std::vector<std::string_view> parts = Split(term, '=');
      if (parts.size() != 2 || parts.front().ends_with('!'))
        return absl::InvalidArgumentError(fmt::format("--selector {} is not KEY=VALUE,...", Quote(text)));
      json::Edit(chosen, "matchLabels")[Trim(parts.front())] = Trim(parts.back());
    }
  }
  if (const std::span<const std::string> names = invocation.All(kFromCatalog); !names.empty()) {
    json::Edit(chosen)["matchExpressions"].emplace_array().emplace_back(
        json::Object{{"key", select::kCatalogNameLabel},
                     {"operator", "In"},
                     {"values", json::ToArray({names.begin(), names.end()})}});
  }
  RETURN_IF_ERROR(Prefixed("--catalog or --selector", selector::Selector::FromJson(chosen).status()));
  return chosen;
}

// The members of spec.source.catalog that the options give.
absl::StatusOr<json::Object> SourceOf(const Invocation& invocation) {
  json::Object source;
  if (invocation.Has(kRange)) {
    const std::string range = invocation.Get(kRange);
    RETURN_IF_ERROR(BadInput(Prefixed("--version " + Quote(range), version::Range::Parse(range).status())));
    source["version"] = range;
  }
  if (const std::span<const std::string> channels = invocation.All(kChannel); !channels.empty())
    source["channels"] = json::ToArray({channels.begin(), channels.end()});
  ASSIGN_OR_RETURN(json::Value catalogs, CatalogSelectorOf(invocation));
  if (!catalogs.is_null()) source["selector"] = std::move(catalogs);
  if (invocation.Has(kPolicy)) source["upgradeConstraintPolicy"] = invocation.Get(kPolicy);
  return source;
}

absl::StatusOr<json::Object> ReadInlineConfig(const std::string& path) {
  ASSIGN_OR_RETURN(const std::vector<json::Value> documents, ReadDocuments(path));
  if (documents.empty()) return json::Object();
  if (documents.size() == 1 && documents.front().is_object()) return documents.front().get_object();
  return absl::InvalidArgumentError(path + ": expected one document, with settings such as watchNamespace");
}

void PrintChanges(const json::Value& before, const json::Value& after, const std::string& path,
                  const Stream& out) {
  if (before == after) return;
  if ((before.is_object() || before.is_null()) && (after.is_object() || after.is_null())) {
    json::Object both = json::Members(before);
    both.insert(json::Members(after).begin(), json::Members(after).end());
    for (const auto& member : both) {
      const auto side = [&](const json::Value& parent) {
        const json::Value* child = json::Members(parent).if_contains(member.key());
        return child == nullptr ? json::Value() : *child;
      };
      PrintChanges(side(before), side(after), path + (path.empty() ? "" : ".") + std::string(member.key()),
                   out);
    }
    return;
  }
  if (!before.is_null())
    out.text << Paint(out, Ink::kRed, fmt::format("- {}: {}", path, json::Serialize(before))) << '\n';
  if (!after.is_null())
    out.text << Paint(out, Ink::kGreen, fmt::format("+ {}: {}", path, json::Serialize(after))) << '\n';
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

std::vector<Option> WithRequestOptions(std::vector<Option> options) {
  options.insert(options.end(), {kRange, kChannel, kFromCatalog, kCatalogLabels, kPolicy, kInlineConfig,
                                 kApprovalMode, kInstallDependencies});
  return options;
}

std::vector<Option> WithChangeOptions(std::vector<Option> options) {
  options.insert(options.end(), {kDryRun, kTimeout, kNoWait, kOutput});
  return WithClusterOptions(std::move(options));
}

absl::StatusOr<Amendment> AmendmentOfOptions(const Invocation& invocation) {
  ASSIGN_OR_RETURN(json::Object source, SourceOf(invocation));
  json::Object config;
  if (invocation.Has(kInlineConfig)) {
    ASSIGN_OR_RETURN(config, ReadInlineConfig(invocation.Get(kInlineConfig)));
  }
  return [&invocation, source = std::move(source), config = std::move(config)](json::Value& extension) {
    for (const auto& member : source)
      json::Edit(extension, "spec.source.catalog")[member.key()] = member.value();
    if (invocation.Has(kInlineConfig)) json::Edit(extension, "spec").stable_erase("config");
    if (!config.empty())
      json::Edit(extension, "spec.config") = {{"configType", "Inline"}, {"inline", config}};
    if (invocation.Has(kApprovalMode)) {
      Annotate(extension, controllers::kApprovalAnnotation,
               invocation.Get(kApprovalMode) == "manual" ? controllers::kManualApproval : "");
    }
    if (invocation.Has(kInstallDependencies))
      Annotate(extension, controllers::kDependenciesAnnotation, "Install");
    return absl::OkStatus();
  };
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
    absl::StatusOr<json::Value> written = SendForObject(
        client, kube::JsonPatch({controllers::kExtensionKind, "", name}, json::Serialize(patch)));
    if (!absl::IsAborted(written.status()) || conflicts == kMaxConflicts) return written;
  }
}

absl::Status Conclude(const Invocation& invocation, kube::Client& client, const json::Value& written,
                      std::string_view version) {
  const absl::StatusOr<json::Value> outcome = AwaitSettled(invocation, client, written, version);
  if (absl::IsFailedPrecondition(outcome.status()) &&
      ExtensionView(written).Annotation(controllers::kRollbackAnnotation).empty()) {
    const std::string name(json::Text(written, "metadata.name"));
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
  PrintChanges(before, after, "", out);
  return absl::OkStatus();
}

}  // namespace chandler::cli
