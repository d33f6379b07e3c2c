#include "cli/extension.h"
#include "cli/history.h"
#include "cli/question.h"
#include "cli/request.h"
#include "services/resolver/version/version.h"

// `upgrade`, `approve` and `rollback`: the commands that steer an installed extension.
namespace chandler::cli {
namespace {

const Option kLatest = {.name = "--latest", .help = "Drop the version range, and follow the newest"};
const Option kVersionToApprove = {.name = "VERSION", .help = "Default: the one that waits"};
const Option kVersionToRestore = {.name = "VERSION", .help = "Default: the last good one before the newest"};

absl::Status RunUpgrade(const Invocation& invocation) {
  if (invocation.Has(kLatest) && invocation.Has(kRange))
    return absl::InvalidArgumentError("give --version or --latest, not both");
  ASSIGN_OR_RETURN(const Amendment amend, AmendmentOfOptions(invocation));
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  return ChangeExtension(invocation, *client, [&](json::Value& extension) {
    Annotate(extension, controllers::kRollbackAnnotation, "");
    if (invocation.Has(kLatest)) json::Edit(extension, "spec.source.catalog").stable_erase("version");
    return amend(extension);
  });
}

absl::Status CheckWholeVersion(const std::string& text) {
  if (version::Parse(text).ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("{} is not a whole version such as 1.2.3", Quote(text)));
}

absl::Status RunApprove(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  const std::string name = invocation.Get(kExtensionName);
  ASSIGN_OR_RETURN(const json::Value extension, ReadExtension(*client, name));
  const ExtensionView view(extension);
  if (const std::string_view held = view.Annotation(controllers::kRollbackAnnotation); !held.empty()) {
    return absl::FailedPreconditionError(
        fmt::format("{0} is held at {1} by a rollback; end that with '{2} upgrade {0}'", name, held,
                    invocation.session.program));
  }
  if (!view.is_manual()) return absl::FailedPreconditionError(name + " upgrades without approval");
  const Offer offer = view.offer();
  // For another release of the installed version, this is a bundle's name.
  const std::string waiting = offer.reason == controllers::kAwaitingApproval ? offer.version : "";
  const std::string approved =
      invocation.Has(kVersionToApprove) ? invocation.Get(kVersionToApprove) : waiting;
  if (waiting.empty() && !invocation.Has(kVersionToApprove))
    return absl::FailedPreconditionError(fmt::format("no upgrade of {} awaits approval", name));
  if (waiting.empty() || approved != waiting) RETURN_IF_ERROR(CheckWholeVersion(approved));
  const Amendment approve = [&](json::Value& latest) {
    Annotate(latest, controllers::kApprovedVersionAnnotation, approved);
    return absl::OkStatus();
  };
  // While the status names another version, only the installed one shows that this approval was acted on.
  return ChangeExtension(invocation, *client, approve,
                         waiting.empty() || approved == waiting ? "" : approved);
}

absl::StatusOr<std::string> VersionToRestore(const Invocation& invocation, std::span<const Release> history) {
  const std::string name = invocation.Get(kExtensionName);
  std::string version =
      invocation.Has(kVersionToRestore) ? invocation.Get(kVersionToRestore) : LastGoodVersion(history);
  if (version.empty()) return absl::FailedPreconditionError(name + " has no earlier version to roll back to");
  if (std::ranges::any_of(history,
                          [&](const Release& one) { return one.succeeded && one.version == version; }))
    return version;
  return absl::FailedPreconditionError(fmt::format("no revision of {0} has run {1}; see '{2} history {0}'",
                                                   name, version, invocation.session.program));
}

absl::Status RunRollback(const Invocation& invocation) {
  if (invocation.Has(kVersionToRestore))
    RETURN_IF_ERROR(CheckWholeVersion(invocation.Get(kVersionToRestore)));
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  const std::string name = invocation.Get(kExtensionName);
  ASSIGN_OR_RETURN(const json::Value before, ReadExtension(*client, name));
  ASSIGN_OR_RETURN(const std::vector<rollout::Revision> revisions, ReadRevisions(*client, name));
  const std::vector<Release> history = HistoryOf(revisions);
  ASSIGN_OR_RETURN(const std::string version, VersionToRestore(invocation, history));
  absl::Status outcome = ChangeExtension(invocation, *client, [&](json::Value& extension) {
    Annotate(extension, controllers::kRollbackAnnotation, version);
    // Otherwise the end of the rollback would bring the bad release back unasked.
    if (const std::string& left = history.back().version;
        left != version && kube::AnnotationOf(extension, controllers::kApprovedVersionAnnotation) == left) {
      Annotate(extension, controllers::kApprovedVersionAnnotation, "");
    }
    return absl::OkStatus();
  });
  if (!absl::IsFailedPrecondition(outcome) ||
      Message(outcome).find(kRefusedRollback) == std::string_view::npos)
    return outcome;
  // A refused request would block the extension for as long as it stayed.
  const auto withdrawn = Amend(*client, name, [&](json::Value& extension) {
    for (const char* key : {controllers::kRollbackAnnotation, controllers::kApprovedVersionAnnotation})
      Annotate(extension, key, kube::AnnotationOf(before, key));
    return absl::OkStatus();
  });
  return absl::FailedPreconditionError(
      fmt::format("{}\n{}", outcome,
                  withdrawn.ok() ? "The request is withdrawn."
                                 : fmt::format("The request stays: {}", withdrawn.status())));
}

}  // namespace

Command UpgradeCommand() {
  return {
      .name = "upgrade",
      .summary = "Change an extension's versions, channels or settings, or end a rollback",
      .details =
          "What no option names stays as it is. It waits until the extension has settled; an upgrade that\n"
          "awaits approval counts as settled.",
      .options = WithChangeOptions(WithRequestOptions({kExtensionName, kLatest})),
      .examples = {{"To another range", "etcd --version 2.x"},
                   {"Follow the catalog again after a rollback", "etcd"},
                   {"A manifest for Git", "etcd --channel fast --dry-run -o yaml"}},
      .run = RunUpgrade};
}

Command ApproveCommand() {
  return {
      .name = "approve",
      .summary = "Let an upgrade that awaits approval go ahead",
      .details =
          "An approval is for one version, which an upgrade edge must lead to. If no upgrade waits, VERSION\n"
          "is approved for later.",
      .options = WithChangeOptions({kExtensionName, kVersionToApprove}),
      .examples = {{"Whatever waits", "etcd"}, {"Only the version that you previewed", "etcd 1.2.0"}},
      .run = RunApprove};
}

Command RollbackCommand() {
  return {.name = "rollback",
          .summary = "Go back to an earlier version, and stay there",
          .details =
              "It needs no catalog or registry, and leaves the newer CRDs in place. The extension stays at\n"
              "that version until 'upgrade'. An approval of the version that it leaves is withdrawn.",
          .options = WithChangeOptions({kExtensionName, kVersionToRestore}),
          .examples = {{"Undo the last upgrade", "etcd"}, {"To a version from 'history'", "etcd 1.0.0"}},
          .run = RunRollback};
}

}  // namespace chandler::cli
