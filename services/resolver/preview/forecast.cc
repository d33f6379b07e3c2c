#include "services/resolver/preview/forecast.h"

#include <future>

#include "services/resolver/bundle/crd_upgrade.h"
#include "services/resolver/controllers/identity.h"
#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/content.h"
#include "services/resolver/rollout/field_diff.h"
#include "services/resolver/rollout/instances.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/rights.h"
#include "services/resolver/rollout/teardown.h"

namespace chandler::preview {
namespace {

using Reply = absl::StatusOr<std::string>;

std::vector<rollout::Item> ItemsOf(rollout::Content content) {
  std::vector<rollout::Item> items;
  for (rollout::Phase& phase : content.phases) std::ranges::move(phase.items, std::back_inserter(items));
  return items;
}

std::vector<json::Value> RbacOf(const std::vector<rollout::Item>& items) {
  std::vector<json::Value> objects;
  for (const rollout::Item& item : items) {
    if (item.ref.gvk.group == "rbac.authorization.k8s.io") objects.push_back(item.object);
  }
  return objects;
}

class Forecaster {
 public:
  Forecaster(const Forecast& in, v1::PreviewResponse& response)
      : in_(in), response_(response), actor_(in.client, in.subject.account) {
    claimant_ = {.owner = in.subject.owner(),
                 .revision = in.revisions.empty() ? 1 : in.revisions.back().number + 1,
                 .claim = in.subject.package,
                 .owner_uids = {in.subject.object.uid}};
    for (const rollout::Revision& revision : in.revisions) claimant_.owner_uids.insert(revision.owner.uid);
  }

  absl::Status Run(const rollout::Packed& packed) {
    ASSIGN_OR_RETURN(rollout::Content content, rollout::ContentOf(packed, claimant_.revision));
    std::vector<rollout::Item> items = ItemsOf(std::move(content));
    const std::vector<json::Value> rbac = RbacOf(items);
    std::vector<kube::Ref> refs;
    std::vector<kube::Call> rehearsals;
    for (rollout::Item& item : items) {
      if (const auto resource = in_.client.Discover(item.ref.gvk); resource.ok() && !resource->namespaced) {
        item.ref.ns.clear();
        json::Edit(item.object, "metadata").erase("namespace");
      }
      refs.push_back(item.ref);
      kept_.insert(rollout::IdentityOf(item.ref));
      rehearsals.emplace_back(kube::Apply(item.ref, json::Serialize(item.object), rollout::kFieldManager))
          .query["dryRun"] = "All";
    }
    // The dry runs take the API server far longer than all the rest takes.
    auto rehearsing =
        std::async(std::launch::async, &rollout::Actor::SendAll, &actor_, std::move(rehearsals));
    RETURN_IF_ERROR(LoadInstalled());
    for (std::string& line : rollout::GainedRights(RbacOf(installed_), rbac))
      response_.add_gained_permissions(std::move(line));
    const std::vector<Reply> live = Read(refs);
    const std::vector<Reply> rehearsed = rehearsing.get();
    for (size_t i = 0; i < items.size(); ++i) RETURN_IF_ERROR(AddWrite(items[i], live[i], rehearsed[i]));
    RETURN_IF_ERROR(AddRemovals());
    if (!unreadable_.empty()) {
      response_.add_warnings(
          fmt::format("you may not read these, so their changes are estimated and unchecked: {}",
                      fmt::join(unreadable_, ", ")));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status LoadInstalled() {
    const rollout::Revision* installed = controllers::InstalledRevision(in_.revisions);
    if (installed == nullptr) return absl::OkStatus();
    ASSIGN_OR_RETURN(rollout::Content content,
                     rollout::LoadContent(in_.client, *installed, in_.system_namespace));
    installed_ = ItemsOf(std::move(content));
    return absl::OkStatus();
  }

  std::vector<Reply> Read(const std::vector<kube::Ref>& refs) const {
    std::vector<kube::Call> calls;
    calls.reserve(refs.size());
    for (const kube::Ref& ref : refs) calls.emplace_back(kube::Get(ref)).impersonate = in_.caller;
    return in_.client.SendAll(std::move(calls));
  }

  // Null if there is no such object, and nullopt if the caller may not know.
  absl::StatusOr<std::optional<json::Value>> Seen(const kube::Ref& ref, const Reply& reply) {
    if (kube::IsGone(reply.status())) return json::Value();
    if (absl::IsPermissionDenied(reply.status())) {
      unreadable_.push_back(ref.ToText());
      return std::nullopt;
    }
    RETURN_IF_ERROR(Prefixed("reading " + ref.ToText(), reply.status()));
    return json::Parse(*reply);
  }

  json::Value Installed(const kube::Ref& ref) const {
    const auto found = std::ranges::find(installed_, ref, &rollout::Item::ref);
    return found == installed_.end() ? json::Value() : found->object;
  }

  v1::ObjectChange& AddChange(const kube::Ref& ref, v1::ChangeType type) {
    v1::ObjectChange& change = *response_.add_changes();
    change.set_api_version(ref.gvk.ApiVersion());
    change.set_kind(ref.gvk.kind);
    change.set_namespace_(ref.ns);
    change.set_name(ref.name);
    change.set_type(type);
    return change;
  }

  absl::Status AddWrite(const rollout::Item& item, const Reply& read, const Reply& rehearsed) {
    ASSIGN_OR_RETURN(std::optional<json::Value> live, Seen(item.ref, read));
    const bool exists = live && !live->is_null();
    bool collides = false;
    if (exists) {
      ASSIGN_OR_RETURN(const kube::Object holder, kube::ReadObject(*read));
      const rollout::Verdict verdict = rollout::Judge(holder, claimant_, item.protection, item.hash);
      collides = verdict.kind == rollout::Verdict::kCollide;
      if (collides)
        response_.add_blockers(
            fmt::format("{} belongs to someone else: {}", item.ref.ToText(), verdict.holder));
      if (item.ref.gvk == kube::kCrdKind) RETURN_IF_ERROR(CheckCrd(*live, item));
    }
    // The preflight names missing rights and APIs. Other objects may need what the rollout creates first.
    if (live && !collides && absl::IsInvalidArgument(rehearsed.status())) {
      const bool is_secret = item.ref.gvk == kube::kSecretKind;  // The reason could quote its data.
      response_.add_blockers(fmt::format("the API server refuses {}{}", item.ref.ToText(),
                                         is_secret ? "" : fmt::format(": {}", rehearsed.status())));
    }
    const bool is_exact = live && (!exists || rehearsed.ok());
    json::Value before = is_exact ? *std::move(live) : Installed(item.ref);
    const bool creates = !exists && before.is_null();
    ASSIGN_OR_RETURN(json::Value after, is_exact && exists ? json::Parse(*rehearsed) : item.object);
    std::vector<rollout::FieldChange> fields = rollout::DiffObjects(std::move(before), std::move(after));
    if (fields.empty()) return absl::OkStatus();
    v1::ObjectChange& change = AddChange(item.ref, creates ? v1::CHANGE_TYPE_CREATE : v1::CHANGE_TYPE_UPDATE);
    change.set_estimated(!is_exact);
    for (rollout::FieldChange& field : fields) {
      v1::FieldChange& added = *change.add_fields();
      added.set_path(std::move(field.path));
      added.set_before(std::move(field.before));
      added.set_after(std::move(field.after));
    }
    return absl::OkStatus();
  }

  absl::Status CheckCrd(const json::Value& live, const rollout::Item& item) {
    ASSIGN_OR_RETURN(const std::vector<bundle::CrdProblem> problems,
                     bundle::FindCrdProblems(live, item.object));
    for (const bundle::CrdProblem& problem : problems) {
      v1::CrdFinding& finding = *response_.add_crd_findings();
      finding.set_crd(item.ref.name);
      finding.set_path(problem.path);
      finding.set_message(problem.message);
    }
    if (!problems.empty() && in_.subject.checks_crds)
      response_.add_blockers(
          fmt::format("the change to CRD {} is not safe for stored objects", item.ref.name));
    return absl::OkStatus();
  }

  absl::Status AddRemovals() {
    ASSIGN_OR_RETURN(const std::vector<kube::Ref> listed, rollout::ObjectsOfActive(in_.revisions));
    std::vector<kube::Ref> dropped;
    for (const kube::Ref& ref : listed) {
      if (kept_.insert(rollout::IdentityOf(ref)).second) dropped.push_back(ref);
    }
    const std::vector<Reply> replies = Read(dropped);
    for (size_t i = 0; i < dropped.size(); ++i) {
      ASSIGN_OR_RETURN(const std::optional<json::Value> live, Seen(dropped[i], replies[i]));
      if (live && !claimant_.owner_uids.contains(
                      Lookup(json::TextMembers(*live, "metadata.labels"), rollout::kOwnerUidLabel)))
        continue;
      const bool stays = Stays(dropped[i], live ? *live : Installed(dropped[i]));
      AddChange(dropped[i], stays ? v1::CHANGE_TYPE_KEEP : v1::CHANGE_TYPE_DELETE).set_estimated(!live);
    }
    return absl::OkStatus();
  }

  bool Stays(const kube::Ref& ref, const json::Value& object) {
    const bool keeps_data =
        Lookup(in_.subject.object.annotations, rollout::kUninstallAnnotation) != rollout::kDeleteData;
    if (ref.gvk != kube::kCrdKind) return keeps_data && rollout::HoldsData(ref);
    const absl::StatusOr<rollout::Instances> instances = rollout::FindInstances(actor_, object, "");
    return !instances.ok() || (keeps_data && !instances->first.empty());
  }

  const Forecast& in_;
  v1::PreviewResponse& response_;
  rollout::Actor actor_;
  rollout::Claimant claimant_;
  std::vector<rollout::Item> installed_;
  StringSet kept_;  // The identities of the objects that have been dealt with.
  std::vector<std::string> unreadable_;
};

}  // namespace

absl::Status AddForecast(const Forecast& forecast, const rollout::Packed& packed,
                         v1::PreviewResponse& response) {
  return Forecaster(forecast, response).Run(packed);
}

}  // namespace chandler::preview
