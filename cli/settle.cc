#include "cli/settle.h"

#include <absl/time/clock.h>

#include "cli/extension.h"
#include "cli/terminal.h"
#include "libs/common/base/waiting.h"

namespace chandler::cli {
namespace {

constexpr absl::Duration kDefaultTimeout = absl::Minutes(5);
constexpr absl::Duration kPatience = absl::Seconds(10);  // The longest pause between the resolver's retries.
// Reading, unlike watching, needs no more than `get` on the one object.
constexpr Backoff kLookInterval = {absl::Milliseconds(20), absl::Milliseconds(250)};

absl::StatusOr<absl::Duration> TimeoutOf(const Invocation& invocation) {
  if (!invocation.Has(kTimeout)) return kDefaultTimeout;
  return DurationOf(invocation, kTimeout);
}

// Annotations do not move the generation, so this goes by whether the status can be an answer to them.
bool AnswersAnnotations(const ExtensionView& view, const conditions::Condition& progressing) {
  const std::string_view target = view.Annotation(controllers::kRollbackAnnotation);
  if (progressing.message.starts_with(kRefusedRollback))
    return progressing.message.starts_with(fmt::format("{}{}: ", kRefusedRollback, target));
  if (progressing.reason != "Succeeded") return true;
  if (!target.empty()) return view.version() == target;
  const Offer offer = view.offer();
  if (offer.reason == controllers::kAwaitingApproval)
    return view.is_manual() && view.Annotation(controllers::kApprovedVersionAnnotation) != offer.version;
  return offer.reason != controllers::kRolledBack;
}

// What the newest revision waits for; "" if it does not say.
std::string FailingProbes(const json::Value& extension) {
  const json::Array& revisions = json::Items(extension, "status.activeRevisions");
  if (revisions.empty()) return "";
  const conditions::Conditions newest = conditions::FromJson(json::Items(revisions.back(), "conditions"));
  const conditions::Condition* available = conditions::Find(newest, "Available");
  return available != nullptr && available->status == conditions::Truth::kFalse ? available->message : "";
}

}  // namespace

Progress ProgressOf(const json::Value& extension, const json::Value& written) {
  if (json::At(extension, "metadata.uid") != json::At(written, "metadata.uid") ||
      kube::IsBeingDeleted(extension)) {
    return {Progress::kFailed, "it has been deleted"};
  }
  const ExtensionView view(extension);
  const conditions::Condition* progressing = view.Condition("Progressing");
  if (progressing == nullptr ||
      progressing->observed_generation < json::Integer(extension, "metadata.generation") ||
      !AnswersAnnotations(view, *progressing)) {
    return {Progress::kUnderWay, "waiting for Chandler"};
  }
  std::string text = fmt::format("{}: {}", progressing->reason, progressing->message);
  if (progressing->reason == "Succeeded") return {Progress::kDone, std::move(text)};
  if (progressing->reason == "RollingOut") {
    const std::string probes = FailingProbes(extension);
    return {Progress::kUnderWay, probes.empty() ? std::move(text) : fmt::format("{} {}", text, probes)};
  }
  const ExtensionView before(written);
  const conditions::Condition* earlier = before.Condition("Progressing");
  // Chandler writes nothing if a failure stays as it was, so only time tells that from an old one.
  const bool may_be_old =
      earlier != nullptr && *earlier == *progressing && !progressing->message.starts_with(kRefusedRollback);
  const bool is_final = progressing->status == conditions::Truth::kFalse && !may_be_old;
  return {is_final ? Progress::kFailed : Progress::kHeldUp, std::move(text)};
}

absl::Status CheckWaitOptions(const Invocation& invocation) { return TimeoutOf(invocation).status(); }

absl::Status AwaitProgress(const Invocation& invocation, std::string_view subject,
                           const std::function<absl::StatusOr<Progress>()>& look) {
  ASSIGN_OR_RETURN(const absl::Duration timeout, TimeoutOf(invocation));
  ProgressLine line(invocation.session.err);
  const absl::Time start = absl::Now();
  absl::Time changed = start;
  std::string last;
  for (int looks = 1;; ++looks) {
    const absl::StatusOr<Progress> seen = look();
    if (!absl::IsUnavailable(seen.status()) && !absl::IsDeadlineExceeded(seen.status()))
      RETURN_IF_ERROR(seen);
    const Progress progress =
        seen.value_or(Progress{Progress::kUnderWay, std::string(Message(seen.status()))});
    if (progress.state == Progress::kDone) return absl::OkStatus();
    const std::string text = fmt::format("{}: {}", subject, progress.text);
    if (progress.state == Progress::kFailed) return absl::FailedPreconditionError(text);
    const absl::Time now = absl::Now();
    if (std::exchange(last, text) != text) changed = now;
    const bool is_held_up = progress.state == Progress::kHeldUp;
    if (now - start >= timeout || (is_held_up && !invocation.Has(kTimeout) && now - changed >= kPatience)) {
      return absl::FailedPreconditionError(
          fmt::format("{}\nStopped waiting after {}s. The change is stored, and Chandler keeps trying.", text,
                      absl::ToInt64Seconds(now - start)));
    }
    line.Show(text, absl::ToInt64Seconds(now - start), /*stays=*/progress.state != Progress::kUnderWay);
    absl::SleepFor(kLookInterval.After(looks));
  }
}

absl::StatusOr<json::Value> AwaitSettled(const Invocation& invocation, kube::Client& client,
                                         const json::Value& written, std::string_view version) {
  json::Value latest = written;
  if (invocation.Has(kNoWait)) return latest;
  const std::string name = kube::NameOf(written);
  RETURN_IF_ERROR(AwaitProgress(invocation, name, [&]() -> absl::StatusOr<Progress> {
    ASSIGN_OR_RETURN(latest, ReadExtension(client, name));
    Progress progress = ProgressOf(latest, written);
    const std::string_view installed = ExtensionView(latest).version();
    if (progress.state != Progress::kDone || version.empty() || version == installed) return progress;
    return Progress{Progress::kHeldUp,
                    fmt::format("waiting for an upgrade that leads from {} to {}", installed, version)};
  }));
  return latest;
}

}  // namespace chandler::cli
