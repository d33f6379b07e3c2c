#include "services/resolver/controllers/takeover_objects.h"

#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/handover.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

struct Heirloom {
  json::Value declared;
  bool is_installed = false;  // The installed bundle declares it, and not just an attempt.
  json::Value live;           // Null unless it exists and is the subject's.
};

bool IsWorkload(const json::Value& object) { return rollout::RefOf(object).gvk.Is("apps", "Deployment"); }

std::vector<std::string_view> ImagesOf(const json::Value& deployment) {
  std::vector<std::string_view> images;
  for (const json::Value& container : json::Items(deployment, "spec.template.spec.containers"))
    images.push_back(json::Text(container, "image"));
  return images;
}

bool RunsAnAttempt(const Heirloom& heirloom, const OlmRecords& records) {
  if (!IsWorkload(heirloom.live)) return false;
  if (!heirloom.is_installed) return true;
  const std::vector<std::string_view> running = ImagesOf(heirloom.live);
  return running != ImagesOf(heirloom.declared) &&
         std::ranges::any_of(records.attempted, [&](const json::Value& attempt) {
           return IsWorkload(attempt) && ImagesOf(attempt) == running;
         });
}

class Inheritance {
 public:
  Inheritance(kube::Client& client, const Subject& subject, const OlmRecords& records)
      : actor_(client, subject.account), subject_(subject), records_(records), holders_{subject.object.uid} {
    for (const kube::Object& set : records.sets) holders_.insert(set.uid);
  }

  absl::StatusOr<InheritedObjects> Run() {
    RETURN_IF_ERROR(actor_.AccountExists());
    for (const json::Value& object : records_.installed) RETURN_IF_ERROR(Expect(object, true));
    for (const json::Value& object : records_.attempted) RETURN_IF_ERROR(Expect(object, false));
    RETURN_IF_ERROR(ExpectForgottenCrds());
    absl::Status taken = ReadLive();
    if (taken.ok()) taken = HandOver();
    if (absl::IsPermissionDenied(taken)) RETURN_IF_ERROR(actor_.CheckRights(records_.installed));
    RETURN_IF_ERROR(taken);
    return Content();
  }

 private:
  absl::Status Expect(json::Value object, bool is_installed) {
    const absl::StatusOr<kube::Resource> resource = actor_.Discover(rollout::RefOf(object).gvk);
    if (!absl::IsUnimplemented(resource.status())) RETURN_IF_ERROR(resource);
    if (resource.ok() && !resource->namespaced) {
      json::Edit(object, "metadata").erase("namespace");
    } else if (resource.ok() && json::Text(object, "metadata.namespace").empty()) {
      json::Edit(object, "metadata")["namespace"] = subject_.install_namespace;
    }
    if (expected_.insert(rollout::IdentityOf(rollout::RefOf(object))).second)
      heirlooms_.push_back({std::move(object), is_installed});
    return absl::OkStatus();
  }

  // Helm's history is short, and a CRD that it no longer lists would be collected with its instances.
  absl::Status ExpectForgottenCrds() {
    const std::string selector = fmt::format("{}={}", rollout::kOwnerNameLabel, subject_.object.name);
    const absl::StatusOr<std::string> reply = actor_.Send(kube::List({kube::kCrdKind, "", selector}, true));
    if (absl::IsPermissionDenied(reply.status())) return absl::OkStatus();
    RETURN_IF_ERROR(reply);
    ASSIGN_OR_RETURN(const json::Value list, json::Parse(*reply));
    for (const json::Value& item : json::Items(list, "items")) {
      ASSIGN_OR_RETURN(const kube::Object crd, kube::ReadObject(json::Serialize(item)));
      const bool is_orphan = crd.Controller() == nullptr && !crd.labels.contains(rollout::kOwnerUidLabel);
      if (is_orphan) continue;
      json::Value stub =
          json::Object{{"apiVersion", kube::kCrdKind.ApiVersion()}, {"kind", kube::kCrdKind.kind}};
      json::Edit(stub, "metadata")["name"] = crd.name;
      RETURN_IF_ERROR(Expect(std::move(stub), false));
    }
    return absl::OkStatus();
  }

  absl::Status ReadLive() {
    std::vector<kube::Call> calls;
    calls.reserve(heirlooms_.size());
    for (const Heirloom& heirloom : heirlooms_) calls.push_back(kube::Get(rollout::RefOf(heirloom.declared)));
    const std::vector<absl::StatusOr<std::string>> replies = actor_.SendAll(std::move(calls));
    for (size_t i = 0; i < replies.size(); ++i) {
      // What the API server cannot even name was never created.
      if (kube::IsGone(replies[i].status()) || absl::IsInvalidArgument(replies[i].status())) continue;
      RETURN_IF_ERROR(replies[i]);
      ASSIGN_OR_RETURN(const kube::Object live, kube::ReadObject(*replies[i]));
      if (!rollout::IsFromOlm(live, subject_.owner(), holders_)) continue;
      ASSIGN_OR_RETURN(heirlooms_[i].live, json::Parse(*replies[i]));
    }
    return absl::OkStatus();
  }

  absl::Status HandOver() {
    std::vector<kube::Call> calls;
    for (const Heirloom& heirloom : heirlooms_) {
      if (heirloom.live.is_null()) continue;
      const json::Value patch = rollout::HandoverPatch(heirloom.live, subject_.owner(), holders_);
      if (patch.is_null()) continue;
      calls.emplace_back(kube::MergePatch(rollout::RefOf(heirloom.live), json::Serialize(patch)))
          .metadata_only = true;
    }
    absl::Status failure;
    for (const absl::StatusOr<std::string>& reply : actor_.SendAll(std::move(calls)))
      failure.Update(reply.status());
    return failure;
  }

  InheritedObjects Content() {
    InheritedObjects result = {.is_half_upgraded = std::ranges::any_of(heirlooms_, [&](const Heirloom& one) {
                                 return RunsAnAttempt(one, records_);
                               })};
    for (Heirloom& heirloom : heirlooms_) {
      const bool follows_bundle = heirloom.is_installed && !result.is_half_upgraded;
      if (heirloom.live.is_null()) {
        if (follows_bundle && !subject_.object.deleted)
          result.objects.push_back(std::move(heirloom.declared));
        continue;
      }
      // Going back to the bundle's text could restart pods, or prune the fields that a newer schema admitted.
      const bool is_delicate =
          IsWorkload(heirloom.live) || rollout::RefOf(heirloom.live).gvk == kube::kCrdKind;
      result.objects.push_back(follows_bundle && !is_delicate
                                   ? std::move(heirloom.declared)
                                   : rollout::AsOlmLeftIt(heirloom.live, heirloom.declared));
    }
    return result;
  }

  rollout::Actor actor_;
  const Subject& subject_;
  const OlmRecords& records_;
  StringSet holders_;  // The uids that OLM v1's owner references name.
  StringSet expected_;
  std::vector<Heirloom> heirlooms_;
};

}  // namespace

absl::StatusOr<InheritedObjects> InheritObjects(kube::Client& client, const Subject& subject,
                                                const OlmRecords& records) {
  return Inheritance(client, subject, records).Run();
}

}  // namespace chandler::controllers
