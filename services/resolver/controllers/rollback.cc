#include "services/resolver/controllers/rollback.h"

#include <ranges>
#include <set>

#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/content.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/teardown.h"

namespace chandler::controllers {
namespace {

// Its whole spec, and the labels and annotations that Chandler applied.
json::Value CrdToKeep(const kube::Object& live) {
  json::Value crd = json::Parse(live.fields).value_or(nullptr);
  json::Edit(crd).insert({{"apiVersion", kube::kCrdKind.ApiVersion()}, {"kind", kube::kCrdKind.kind}});
  json::Edit(crd, "metadata")["name"] = live.name;
  const json::Value applied = json::Parse(live.managed_fields).value_or(nullptr);
  for (const auto& [field, entries] :
       {std::pair{"labels", &live.labels}, {"annotations", &live.annotations}}) {
    const json::Object& ours = json::Members(applied, fmt::format("f:metadata.f:{}", field));
    for (const auto& [key, text] : *entries) {
      if (ours.contains("f:" + key)) json::Edit(json::Edit(crd)["metadata"], field)[key] = text;
    }
  }
  // The certificate provider keeps it up to date.
  if (json::At(crd, "spec.conversion.webhook.clientConfig.service").is_object())
    json::Edit(crd, "spec.conversion.webhook.clientConfig").erase("caBundle");
  return crd;
}

std::vector<std::string> ServedVersions(const json::Value& crd) {
  std::vector<std::string> names;
  for (const json::Value& version : json::Items(crd, "spec.versions")) {
    if (json::Flag(version, "served")) names.emplace_back(json::Text(version, "name"));
  }
  return names;
}

// `old` is null for a CRD that the draft lacks. `dropped` are the objects that the rollback removes.
void FindMisfits(const json::Value& kept, const json::Value& old, const std::set<kube::Ref>& dropped,
                 std::vector<std::string>& misfits) {
  const std::string_view name = json::Text(kept, "metadata.name");
  const std::vector<std::string> served = ServedVersions(kept);
  for (const std::string& version : ServedVersions(old)) {
    if (std::ranges::count(served, version) == 0)
      misfits.push_back(fmt::format("CRD {} no longer serves {}, which that bundle needs", name, version));
  }
  const std::optional<kube::Ref> service = rollout::ConversionService(kept);
  const bool is_new =
      !old.is_null() && json::At(old, "spec.conversion.webhook.clientConfig.service").is_null();
  if (service && (is_new || dropped.contains(*service)))
    misfits.push_back(fmt::format("CRD {} now needs a conversion webhook, which that bundle lacks", name));
}

}  // namespace

absl::StatusOr<const rollout::Revision*> FindRetained(const std::vector<rollout::Revision>& revisions,
                                                      std::string_view package, std::string_view version) {
  std::vector<std::string> others;
  for (const rollout::Revision& revision : std::views::reverse(revisions)) {
    const std::optional<BundleIdentity> bundle = BundleIdentity::Of(revision.object.annotations);
    if (!bundle || bundle->package != package || !revision.succeeded() || revision.object.deleted) continue;
    if (bundle->version == version) return &revision;
    if (std::ranges::count(others, bundle->version) == 0) others.push_back(bundle->version);
  }
  if (others.empty()) return absl::FailedPreconditionError("no revision has succeeded yet");
  return absl::FailedPreconditionError(
      fmt::format("no retained revision has run that version; there are {}", fmt::join(others, ", ")));
}

Obstacle RollbackObstacle(std::string_view version, const absl::Status& cause) {
  const bool is_final = absl::IsFailedPrecondition(cause);
  return {is_final ? Obstacle::kBlocked : Obstacle::kRetrying,
          fmt::format("cannot roll back to {}: {}", Escaped(version), cause), !is_final};
}

std::variant<Draft, Obstacle> DraftRetained(kube::Client& client, const rollout::Revision& retained,
                                            const std::string& system_namespace) {
  absl::StatusOr<rollout::Content> content = rollout::LoadContent(client, retained, system_namespace);
  if (!content.ok())
    return RollbackObstacle(Lookup(retained.object.annotations, rollout::kVersionAnnotation),
                            content.status());
  Draft draft;
  for (rollout::Phase& phase : content->phases) {
    for (rollout::Item& item : phase.items) draft.objects.push_back(std::move(item.object));
  }
  for (const auto& [key, text] : retained.object.annotations) {
    if (key.starts_with("olm.") || key.starts_with("chandler.dev/")) draft.annotations.emplace(key, text);
  }
  return draft;
}

absl::Status KeepLiveCrds(rollout::Actor& actor, const Subject& subject,
                          const std::vector<rollout::Revision>& revisions, Draft& draft) {
  ASSIGN_OR_RETURN(const std::vector<kube::Ref> listed, rollout::ObjectsOfActive(revisions));
  std::set<kube::Ref> dropped(listed.begin(), listed.end());
  std::map<kube::Ref, std::optional<size_t>> crds;  // With their places in the draft.
  for (const kube::Ref& ref : dropped) {
    if (ref.gvk == kube::kCrdKind) crds[ref];
  }
  for (size_t i = 0; i < draft.objects.size(); ++i) {
    const kube::Ref ref = rollout::RefOf(draft.objects[i]);
    dropped.erase(ref);
    if (ref.gvk == kube::kCrdKind) crds[ref] = i;
  }
  std::vector<kube::Call> calls;
  calls.reserve(crds.size());
  for (const auto& [ref, place] : crds) calls.push_back(kube::Get(ref));
  const auto replies = actor.SendAll(std::move(calls));

  std::vector<std::string> misfits;
  auto next_reply = replies.begin();
  for (const auto& [ref, place] : crds) {
    const absl::StatusOr<std::string>& reply = *next_reply++;
    if (absl::IsNotFound(reply.status())) continue;
    RETURN_IF_ERROR(reply);
    ASSIGN_OR_RETURN(const kube::Object live, kube::ReadObject(*reply, {{"spec"}, rollout::kFieldManager}));
    if (!place && Lookup(live.labels, rollout::kOwnerUidLabel) != subject.object.uid) continue;
    json::Value& slot = place ? draft.objects[*place] : draft.objects.emplace_back(nullptr);
    json::Value kept = CrdToKeep(live);
    FindMisfits(kept, slot, dropped, misfits);
    slot = std::move(kept);
  }
  draft.has_live_crds = true;
  return misfits.empty() ? absl::OkStatus()
                         : absl::FailedPreconditionError(fmt::format("{}", fmt::join(misfits, "; ")));
}

}  // namespace chandler::controllers
