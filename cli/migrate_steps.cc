#include "cli/migrate_steps.h"

#include <ranges>
#include <set>

#include <absl/time/clock.h>

#include "cli/migrate/marks.h"
#include "cli/migrate/olm_v0.h"
#include "cli/settle.h"
#include "services/resolver/rollout/names.h"

namespace chandler::cli::migration {
namespace {

using migrate::Move;

// How often a write is tried afresh after somebody else changed the object first.
constexpr int kMaxAttempts = 10;
// A rollout reports the collisions from before the release until its next try, up to 10 seconds later.
constexpr absl::Duration kRolloutRetry = absl::Seconds(15);

kube::Ref ExtensionOf(const Move& move) { return {migrate::kExtensionKind, "", move.name()}; }
kube::Ref CsvOf(const Move& move) { return {migrate::kCsvKind, move.ns(), move.csv()}; }
bool IsDeleted(const json::Value& object) {
  return !json::At(object, "metadata.deletionTimestamp").is_null();
}
bool Always(const json::Value&) { return true; }

class Mover {
 public:
  // With `obstacles`, it rehearses, and collects them there.
  Mover(const Invocation& invocation, kube::Client& client, std::set<std::string>* obstacles)
      : invocation_(invocation), client_(client), obstacles_(obstacles) {}

  absl::Status Run(const std::vector<Move>& moves) {
    // An extension takes nothing that is not released, and once Chandler has accepted it, it will install.
    for (const Move& move : moves) RETURN_IF_ERROR(CreateExtension(move));
    for (const Move& move : moves) RETURN_IF_ERROR(AwaitAccepted(move));
    // Dependents go first, or OLM v0 would install their dependencies again.
    for (const Move& move : std::views::reverse(moves)) RETURN_IF_ERROR(Retire(move));
    for (const Move& move : moves) RETURN_IF_ERROR(Release(move));
    for (const Move& move : moves) {
      RETURN_IF_ERROR(AwaitInstalled(move));
      RETURN_IF_ERROR(RestoreCondition(move));
      RETURN_IF_ERROR(CleanUp(move));
    }
    // Only now may a dependency be upgraded, since every dependent can hold it back.
    for (const Move& move : std::views::reverse(moves)) {
      RETURN_IF_ERROR(Amend(kube::GetMetadata(ExtensionOf(move)), [&](const json::Value& live) {
        return migrate::AnnotationOf(live, migrate::kMoveAnnotation).empty() ? json::Value()
                                                                             : move.UnpinningPatch();
      }));
    }
    return absl::OkStatus();
  }

 private:
  using Patcher = std::function<json::Value(const json::Value& live)>;
  using Test = std::function<bool(const json::Value& live)>;

  absl::Status CreateExtension(const Move& move) {
    if (move.is_resumed) return absl::OkStatus();
    RETURN_IF_ERROR(Write(kube::Create(ExtensionOf(move), json::Serialize(move.PinnedExtension()))));
    // The right to patch is checked before the object is looked for.
    return obstacles_ == nullptr ? absl::OkStatus() : Write(kube::MergePatch(ExtensionOf(move), "{}"));
  }

  // The resolver writes a ClusterObjectDeployment once a bundle has passed all its checks.
  absl::Status AwaitAccepted(const Move& move) {
    if (!move.needs.empty()) return absl::OkStatus();  // It gets that far only after its dependencies.
    return Await(move, [&]() -> absl::StatusOr<Progress> {
      ASSIGN_OR_RETURN(const json::Value deployment,
                       Read(kube::GetMetadata({rollout::kDeploymentKind, "", move.name()})));
      if (!deployment.is_null()) return Progress{Progress::kDone};
      ASSIGN_OR_RETURN(const json::Value extension, SendForObject(client_, kube::Get(ExtensionOf(move))));
      Progress progress = ProgressOf(extension, extension);
      if (progress.state == Progress::kDone) progress.state = Progress::kUnderWay;
      return progress;
    });
  }

  // Takes the Subscription and the CSV away, and with them nothing else.
  absl::Status Retire(const Move& move) {
    const kube::Ref csv = CsvOf(move);
    // An OperatorGroup with a service account wakes a paused CSV now and then.
    absl::Status deleted = absl::AbortedError("");
    for (int attempt = 0; attempt < kMaxAttempts && absl::IsAborted(deleted); ++attempt)
      deleted = TryRetiring(move);
    RETURN_IF_ERROR(deleted);
    return Await(move, [&]() -> absl::StatusOr<Progress> {
      // It has nothing left to do, and OLM v0 may not be there to remove it.
      RETURN_IF_ERROR(Amend(kube::GetMetadata(csv), [](const json::Value& live) {
        json::Value patch;
        std::vector<std::string> finalizers = json::Texts(live, "metadata.finalizers");
        if (std::erase(finalizers, migrate::kCsvFinalizer) > 0)
          json::Edit(patch, "metadata")["finalizers"] = json::ToArray(finalizers);
        return patch;
      }));
      ASSIGN_OR_RETURN(const json::Value live, Read(kube::GetMetadata(csv)));
      return Progress{live.is_null() ? Progress::kDone : Progress::kUnderWay, "waiting for the CSV to go"};
    });
  }

  // Aborted if OLM v0 has woken the CSV meanwhile.
  absl::Status TryRetiring(const Move& move) {
    const kube::Ref csv = CsvOf(move);
    ASSIGN_OR_RETURN(const json::Value found, Read(kube::GetMetadata(csv)));
    if (IsDeleted(found)) return absl::OkStatus();
    RETURN_IF_ERROR(CheckNoSuccessor(move));
    RETURN_IF_ERROR(Amend(kube::Get(csv), migrate::PausingPatch, "status"));
    // OLM v0 turns off the conversion of every CRD that a deleted CSV names here.
    RETURN_IF_ERROR(Amend(kube::Get(csv), [](const json::Value& live) {
      json::Value patch;
      if (!json::Items(live, "spec.webhookdefinitions").empty())
        json::Edit(patch, "spec")["webhookdefinitions"] = nullptr;
      return patch;
    }));
    if (!found.is_null()) {
      for (const auto* list : {&move.adopted, &move.kept, &move.discarded, &move.reissued}) {
        for (const kube::Ref& ref : *list)
          RETURN_IF_ERROR(
              Amend(kube::GetMetadata(ref), std::bind_front(migrate::DetachingPatch, std::cref(move), ref)));
      }
    }
    RETURN_IF_ERROR(Unsubscribe(move));
    RETURN_IF_ERROR(CheckNoSuccessor(move));
    ASSIGN_OR_RETURN(const json::Value paused, Read(kube::Get(csv)));
    if (paused.is_null()) return absl::OkStatus();
    if (obstacles_ == nullptr && !migrate::PausingPatch(paused).is_null())
      return absl::AbortedError(fmt::format("OLM v0 keeps waking {}", migrate::Describe(csv)));
    // Whatever else names the CSV as its owner stays too.
    return Delete(csv, paused, "Orphan");
  }

  absl::Status CheckNoSuccessor(const Move& move) {
    ASSIGN_OR_RETURN(const auto csvs,
                     List({migrate::kCsvKind, move.ns(), fmt::format("!{}", migrate::kCopiedLabel)}));
    for (const json::Value& csv : csvs) {
      if (json::Text(csv, "spec.replaces") != move.csv()) continue;
      return absl::FailedPreconditionError(
          fmt::format("OLM v0 has just begun an upgrade to {0}; delete that CSV with --cascade=orphan",
                      migrate::PlaceOf(csv)));
    }
    return absl::OkStatus();
  }

  absl::Status Unsubscribe(const Move& move) {
    if (!move.subscription().empty())
      RETURN_IF_ERROR(DeleteIf({migrate::kSubscriptionKind, move.ns(), move.subscription()}, Always));
    ASSIGN_OR_RETURN(const auto plans, List({migrate::kInstallPlanKind, move.ns()}));
    for (const json::Value& plan : plans) {
      if (migrate::GoesWith(plan, move.csv()))
        RETURN_IF_ERROR(DeleteIf({migrate::kInstallPlanKind, move.ns(), migrate::NameOf(plan)}, Always));
    }
    return absl::OkStatus();
  }

  absl::Status Release(const Move& move) {
    for (const kube::Ref& ref : move.reissued) RETURN_IF_ERROR(Discard(move, ref));
    for (const kube::Ref& ref : move.adopted) RETURN_IF_ERROR(Release(move, ref));
    return absl::OkStatus();
  }

  absl::Status Release(const Move& move, const kube::Ref& ref) {
    return Amend(kube::GetMetadata(ref), std::bind_front(migrate::ReleasingPatch, std::cref(move), ref));
  }

  absl::Status AwaitInstalled(const Move& move) {
    const absl::Time retried = absl::Now() + kRolloutRetry;
    return Await(move, [&]() -> absl::StatusOr<Progress> {
      // The OperatorCondition may go with the CSV, and OLM v0 then makes a new Role and RoleBinding.
      for (const kube::Ref& ref : move.adopted) {
        if (ref.name == move.csv()) RETURN_IF_ERROR(Release(move, ref));
      }
      ASSIGN_OR_RETURN(const json::Value extension, SendForObject(client_, kube::Get(ExtensionOf(move))));
      Progress progress = ProgressOf(extension, extension);
      if (progress.state == Progress::kHeldUp && absl::Now() < retried)
        return Progress{Progress::kUnderWay, "waiting for Chandler to take the objects over"};
      if (progress.state != Progress::kDone) return progress;
      for (const kube::Ref& ref : move.webhooks) {
        ASSIGN_OR_RETURN(const json::Value configuration, Read(kube::Get(ref)));
        if (std::ranges::all_of(json::Items(configuration, "webhooks"), [](const json::Value& webhook) {
              return json::Text(webhook, "clientConfig.caBundle").empty();
            }))
          return Progress{Progress::kUnderWay, "waiting for the CA of " + migrate::Describe(ref)};
      }
      return progress;
    });
  }

  // What held upgrades before still holds them, even if the OperatorCondition had to be made anew.
  absl::Status RestoreCondition(const Move& move) {
    return Amend(kube::Get({migrate::kConditionKind, move.ns(), move.csv()}), [&](const json::Value& live) {
      json::Value patch;
      if (json::At(live, "metadata.uid") == json::At(move.condition, "uid")) return patch;
      for (const char* field : {"conditions", "overrides"}) {
        if (json::Items(json::At(live, "spec"), field).empty() && !json::Items(move.condition, field).empty())
          json::Edit(patch, "spec")[field] = json::At(move.condition, field);
      }
      return patch;
    });
  }

  absl::Status CleanUp(const Move& move) {
    for (const kube::Ref& ref : move.discarded) RETURN_IF_ERROR(Discard(move, ref));
    // OLM v0 may have generated more since the plan was made.
    const std::string of_csv = fmt::format("{}={}", migrate::kOwnerLabel, move.csv());
    for (const kube::Gvk& gvk : migrate::kGeneratedKinds) {
      RETURN_IF_ERROR(DeleteAll({gvk, "", of_csv}, [&](const json::Value& live) {
        return migrate::IsLabelledFor(live, move.csv(), move.ns(), move.watched) &&
               migrate::IsGenerated(live) && !migrate::IsAdopted(live) && obstacles_ == nullptr;
      }));
    }
    return DeleteAll(
        {migrate::kCsvKind, "", "", "metadata.name=" + move.csv()}, [&](const json::Value& live) {
          return migrate::IsCopy(live) && migrate::AnnotationOf(live, "olm.operatorNamespace") == move.ns();
        });
  }

  // Only what this move has marked, and the extension has not taken.
  absl::Status Discard(const Move& move, const kube::Ref& ref) {
    return DeleteIf(ref, [&](const json::Value& live) {
      return !migrate::IsAdopted(live) &&
             (obstacles_ != nullptr ||
              migrate::AnnotationOf(live, migrate::kSupersededAnnotation) == move.name() ||
              migrate::AnnotationOf(live, rollout::kReleasedAnnotation) == move.package());
    });
  }

  absl::Status Await(const Move& move, const std::function<absl::StatusOr<Progress>()>& look) {
    return obstacles_ != nullptr ? absl::OkStatus() : AwaitProgress(invocation_, move.name(), look);
  }

  // Null if there is no such object.
  absl::StatusOr<json::Value> Read(kube::Call call) {
    absl::StatusOr<json::Value> object = SendForObject(client_, std::move(call));
    if (kube::IsGone(object.status())) return json::Value();
    if (obstacles_ == nullptr || !absl::IsPermissionDenied(object.status())) return object;
    obstacles_->emplace(object.status().message());
    return json::Value();
  }

  absl::StatusOr<std::vector<json::Value>> List(const kube::Query& query, bool metadata_only = false) {
    absl::StatusOr<std::vector<json::Value>> objects = ReadAll(client_, query, metadata_only);
    return absl::IsUnimplemented(objects.status()) ? std::vector<json::Value>() : std::move(objects);
  }

  absl::Status Write(kube::Call call) {
    const bool is_creation = call.method == "POST";
    const std::string subject = migrate::Describe(call.ref);
    call.metadata_only = true;
    if (obstacles_ != nullptr) call.query["dryRun"] = "All";
    const absl::Status status = client_.Send(std::move(call)).status();
    if (status.ok() || (kube::IsGone(status) && !is_creation)) return absl::OkStatus();
    if (obstacles_ == nullptr || absl::IsUnavailable(status)) return Prefixed(subject, status);
    if (!absl::IsAborted(status)) obstacles_->insert(fmt::format("{}: {}", subject, status));
    return absl::OkStatus();
  }

  // Reads an object, and acts on it if it exists, until nobody else comes between.
  absl::Status With(const kube::Call& read, const std::function<absl::Status(const json::Value&)>& act) {
    for (int attempt = 1;; ++attempt) {
      ASSIGN_OR_RETURN(const json::Value live, Read(read));
      absl::Status acted = live.is_null() ? absl::OkStatus() : act(live);
      if (!absl::IsAborted(acted) || attempt == kMaxAttempts) return acted;
    }
  }

  absl::Status Amend(const kube::Call& read, const Patcher& patch_for, const std::string& subresource = "") {
    return With(read, [&](const json::Value& live) {
      json::Value patch = patch_for(live);
      if (patch.is_null()) return absl::OkStatus();
      json::Edit(patch, "metadata")["resourceVersion"] = json::At(live, "metadata.resourceVersion");
      kube::Call call = kube::MergePatch(read.ref, json::Serialize(patch));
      call.subresource = subresource;
      return Write(std::move(call));
    });
  }

  absl::Status Delete(const kube::Ref& ref, const json::Value& live, std::string_view policy) {
    kube::Call call =
        kube::Delete(ref, json::Text(live, "metadata.uid"), json::Text(live, "metadata.resourceVersion"));
    ASSIGN_OR_RETURN(json::Value options, json::Parse(call.body));
    json::Edit(options)["propagationPolicy"] = policy;
    // A deletion that has a body ignores its query.
    if (obstacles_ != nullptr) json::Edit(options)["dryRun"] = json::ToArray({"All"});
    call.body = json::Serialize(options);
    return Write(std::move(call));
  }

  absl::Status DeleteIf(const kube::Ref& ref, const Test& is_due) {
    return With(kube::GetMetadata(ref), [&](const json::Value& live) {
      return !IsDeleted(live) && is_due(live) ? Delete(ref, live, "Background") : absl::OkStatus();
    });
  }

  absl::Status DeleteAll(const kube::Query& query, const Test& is_due) {
    ASSIGN_OR_RETURN(const auto objects, List(query, /*metadata_only=*/true));
    for (const json::Value& object : objects) {
      if (!is_due(object)) continue;
      RETURN_IF_ERROR(DeleteIf({query.gvk, migrate::NamespaceOf(object), migrate::NameOf(object)}, is_due));
      if (obstacles_ != nullptr) break;  // A CSV may have a copy in each of thousands of namespaces.
    }
    return absl::OkStatus();
  }

  const Invocation& invocation_;
  kube::Client& client_;
  std::set<std::string>* const obstacles_;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> Rehearse(const Invocation& invocation, kube::Client& client,
                                                  const std::vector<Move>& moves) {
  std::set<std::string> obstacles;
  const absl::Status rehearsed = Mover(invocation, client, &obstacles).Run(moves);
  // The survey has named a successor already.
  if (!absl::IsFailedPrecondition(rehearsed)) RETURN_IF_ERROR(rehearsed);
  return std::vector<std::string>(obstacles.begin(), obstacles.end());
}

absl::Status CarryOut(const Invocation& invocation, kube::Client& client, const std::vector<Move>& moves) {
  return Mover(invocation, client, nullptr).Run(moves);
}

}  // namespace chandler::cli::migration
