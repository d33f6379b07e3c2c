#include "services/resolver/rollout/teardown.h"

#include <ranges>

#include "services/resolver/rollout/handover.h"
#include "services/resolver/rollout/instances.h"
#include "services/resolver/rollout/names.h"

namespace chandler::rollout {
namespace {

struct Held {
  kube::Ref ref;
  kube::Object live;
};

bool IsCrd(const kube::Ref& ref) { return ref.gvk.Is(kube::kCrdKind.group, kube::kCrdKind.kind); }

std::string Awaiting(const Held& held) {
  if (held.live.finalizers.empty()) return held.ref.ToText() + " to go";
  return fmt::format("{} to go (finalizers: {})", held.ref.ToText(), fmt::join(held.live.finalizers, ", "));
}

class Teardown {
 public:
  Teardown(Actor& actor, const TeardownPlan& plan) : actor_(actor), plan_(plan) {}

  absl::StatusOr<TeardownResult> Run() {
    std::vector<kube::Ref> crds;
    for (const std::vector<kube::Ref>& phase : plan_.inventory)
      std::ranges::copy_if(phase, std::back_inserter(crds), IsCrd);
    RETURN_IF_ERROR(RemoveCrds(crds));
    for (std::vector<kube::Ref> phase : std::views::reverse(plan_.inventory)) {
      if (!result_.waiting_for.empty()) break;
      std::erase_if(phase, IsCrd);
      RETURN_IF_ERROR(RemovePhase(phase));
    }
    return result_;
  }

 private:
  absl::StatusOr<bool> DeleteData() {
    if (!delete_data_) {
      ASSIGN_OR_RETURN(delete_data_, plan_.delete_data());
    }
    return *delete_data_;
  }

  bool IsOwners(const kube::Object& live) const {
    // One that was handed over, and replaced before it was ever applied, has no stamp of ours.
    return plan_.owner_uids.contains(Lookup(live.labels, kOwnerUidLabel)) &&
           (plan_.revisions.empty() || StampOf(live, kContentHashAnnotation).empty() ||
            plan_.revisions.contains(StampOf(live, kRevisionAnnotation)));
  }

  // Those of `refs` that exist and are still the owner's. Only a live read may rule one out.
  absl::StatusOr<std::vector<Held>> ReadHeld(const std::vector<kube::Ref>& refs,
                                             const kube::Projection& projection) {
    std::vector<Held> held;
    std::vector<kube::Call> calls;
    for (kube::Ref ref : refs) {
      const kube::ObjectPtr seen = plan_.mirrored(ref);
      if (seen && IsOwners(*seen) && (seen->deleted || (projection.fields.empty() && !HoldsData(ref)))) {
        held.push_back({std::move(ref), *seen});
        continue;
      }
      ref.gvk.version.clear();  // The recorded version may no longer be served.
      calls.push_back(projection.fields.empty() ? kube::GetMetadata(std::move(ref))
                                                : kube::Get(std::move(ref)));
    }
    const std::vector<kube::Call> sent = calls;
    const std::vector<absl::StatusOr<std::string>> replies = actor_.SendAll(std::move(calls));
    for (size_t i = 0; i < sent.size(); ++i) {
      // What the API server cannot even name was never created.
      if (kube::IsGone(replies[i].status()) || absl::IsInvalidArgument(replies[i].status())) continue;
      RETURN_IF_ERROR(replies[i]);
      ASSIGN_OR_RETURN(kube::Object live, kube::ReadObject(*replies[i], projection));
      if (!IsOwners(live)) continue;
      ASSIGN_OR_RETURN(kube::Resource resource, actor_.Discover(sent[i].ref.gvk));
      held.push_back({{std::move(resource.gvk), live.ns, live.name}, std::move(live)});
    }
    return held;
  }

  // Notes the first object that stays for its finalizers.
  absl::Status Delete(const std::vector<Held>& objects) {
    std::vector<const Held*> senders;
    std::vector<kube::Call> calls;
    for (const Held& held : objects) {
      if (held.live.deleted) {
        Await(Awaiting(held));
        continue;
      }
      senders.push_back(&held);
      calls.push_back(kube::Delete(held.ref, held.live.uid, held.live.resource_version));
    }
    const std::vector<absl::StatusOr<std::string>> replies = actor_.SendAll(std::move(calls));
    for (size_t i = 0; i < replies.size(); ++i) {
      if (kube::IsGone(replies[i].status())) continue;
      if (!absl::IsAborted(replies[i].status())) RETURN_IF_ERROR(replies[i]);
      // The reply is the object if it stays, and mostly a Status if not.
      if (!replies[i].ok() || kube::ReadObject(*replies[i]).value_or(kube::Object()).deleted)
        Await(Awaiting(*senders[i]));
    }
    return absl::OkStatus();
  }

  absl::Status Release(const Held& held, std::string_view reason) {
    json::Value patch;
    json::Edit(patch, "metadata")["resourceVersion"] = held.live.resource_version;
    for (const char* label : {kOwnerKindLabel, kOwnerNameLabel, kOwnerUidLabel, kManagedByLabel}) {
      json::Edit(patch, "metadata.labels")[label] = nullptr;
    }
    json::Edit(patch, "metadata.annotations") = {{kRevisionAnnotation, nullptr},
                                                 {kContentHashAnnotation, nullptr},
                                                 {kReleasedAnnotation, plan_.claim}};
    RETURN_IF_ERROR(actor_.Send(kube::MergePatch(held.ref, json::Serialize(patch))));
    result_.kept.push_back(fmt::format("kept {} {} because {}", held.ref.gvk.kind, held.ref.name, reason));
    return absl::OkStatus();
  }

  absl::Status RemovePhase(const std::vector<kube::Ref>& refs) {
    ASSIGN_OR_RETURN(std::vector<Held> objects, ReadHeld(refs, {.field_manager = kFieldManager}));
    std::vector<Held> aggregated;
    std::vector<Held> doomed;
    for (Held& held : objects) {
      ASSIGN_OR_RETURN(const bool may_delete,
                       HoldsData(held.ref) && !held.live.deleted ? DeleteData() : true);
      if (may_delete) {
        const bool is_aggregated =
            held.live.managed_fields.find(R"("f:aggregationRule")") != std::string::npos;
        (is_aggregated ? aggregated : doomed).push_back(std::move(held));
      } else {
        RETURN_IF_ERROR(Release(held, "it may hold data"));
      }
    }
    // Kubernetes applies an aggregated role again when one of its parts goes, and so could bring it back.
    RETURN_IF_ERROR(Delete(aggregated));
    return Delete(doomed);
  }

  absl::Status RemoveCrds(const std::vector<kube::Ref>& refs) {
    ASSIGN_OR_RETURN(std::vector<Held> crds, ReadHeld(refs, {.fields = {"spec"}}));
    std::vector<Held> unused;
    std::vector<std::pair<Held, std::string>> in_use;
    // Instances that the owner itself installed go with it, so they are nobody's data.
    const std::string others =
        plan_.is_uninstall ? fmt::format("{} notin ({})", kOwnerUidLabel, fmt::join(plan_.owner_uids, ","))
                           : "";
    bool has_doomed_instances = false;
    for (Held& held : crds) {
      const json::Value crd = json::Parse(std::exchange(held.live.fields, {})).value_or(nullptr);
      const absl::StatusOr<Instances> instances =
          held.live.deleted ? Instances() : FindInstances(actor_, crd, others);
      if (instances.ok() && instances->first.empty()) {
        unused.push_back(std::move(held));
        continue;
      }
      ASSIGN_OR_RETURN(const bool delete_data, DeleteData());
      if (instances.ok() && delete_data) {
        RETURN_IF_ERROR(DeleteInstances(*instances));
        has_doomed_instances = true;
      } else if (!instances.ok()) {
        in_use.emplace_back(std::move(held),
                            fmt::format("its instances cannot be counted: {}", instances.status()));
      } else if (NeedsOurWebhook(crd)) {
        Await(fmt::format(
            "the instances of {} to be deleted, since they cannot be read without the operator's conversion "
            "webhook; delete them, or set the annotation {}: {}",
            held.ref.name, kUninstallAnnotation, kDeleteData));
      } else {
        in_use.emplace_back(std::move(held), "it has instances");
      }
    }
    // An operator may need all its kinds to finalize an instance of one.
    if (has_doomed_instances) Await("custom resources to be deleted");
    if (!result_.waiting_for.empty()) return absl::OkStatus();
    for (const auto& [held, reason] : in_use) RETURN_IF_ERROR(Release(held, reason));
    return Delete(unused);
  }

  absl::Status DeleteInstances(const Instances& instances) {
    std::vector<Held> doomed;
    doomed.reserve(instances.first.size());
    for (const kube::Object& instance : instances.first)
      doomed.push_back({{instances.gvk, instance.ns, instance.name}, instance});
    return Delete(doomed);
  }

  bool NeedsOurWebhook(const json::Value& crd) const {
    const std::optional<kube::Ref> service = ConversionService(crd);
    return plan_.is_uninstall && service &&
           std::ranges::count(std::views::join(plan_.inventory), *service) > 0;
  }

  void Await(std::string what) {
    if (result_.waiting_for.empty()) result_.waiting_for = std::move(what);
  }

  Actor& actor_;
  const TeardownPlan& plan_;
  std::optional<bool> delete_data_;
  TeardownResult result_;
};

}  // namespace

std::optional<kube::Ref> ConversionService(const json::Value& crd) {
  const json::Value& service = json::At(crd, "spec.conversion.webhook.clientConfig.service");
  if (service.is_null() || json::Items(crd, "spec.versions").size() < 2) return std::nullopt;
  return kube::Ref{{"", "v1", "Service"},
                   std::string(json::Text(service, "namespace")),
                   std::string(json::Text(service, "name"))};
}

bool HoldsData(const kube::Ref& ref) {
  return ref.gvk.Is("", "Namespace") || ref.gvk.Is("", "PersistentVolume") ||
         ref.gvk.Is("", "PersistentVolumeClaim");
}

absl::StatusOr<TeardownResult> TearDown(Actor& actor, const TeardownPlan& plan) {
  return Teardown(actor, plan).Run();
}

}  // namespace chandler::rollout
