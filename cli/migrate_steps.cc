#include "cli/migrate_steps.h"

#include <ranges>
#include <set>

#include <absl/time/clock.h>

#include "cli/migrate/marks.h"
#include "cli/migrate/olm_v0.h"
#include "cli/migrate_writer.h"
#include "cli/settle.h"
#include "services/resolver/rollout/names.h"

namespace chandler::cli::migration {
namespace {

using migrate::Move;

// A rollout reports the collisions from before the release until its next try, up to 10 seconds later.
constexpr absl::Duration kRolloutRetry = absl::Seconds(15);

kube::Ref ExtensionOf(const Move& move) { return {migrate::kExtensionKind, "", move.name()}; }
kube::Ref CsvOf(const Move& move) { return {olm_v0::kCsvKind, move.ns(), move.csv()}; }
bool Always(const json::Value&) { return true; }

class Mover {
 public:
  Mover(const Invocation& invocation, kube::Client& client, Writer& writer)
      : invocation_(invocation), client_(client), writer_(writer) {}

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
      RETURN_IF_ERROR(writer_.Amend(kube::GetMetadata(ExtensionOf(move)), [&](const json::Value& live) {
        return kube::AnnotationOf(live, migrate::kMoveAnnotation).empty() ? json::Value()
                                                                          : move.UnpinningPatch();
      }));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CreateExtension(const Move& move) {
    if (move.is_resumed) return absl::OkStatus();
    RETURN_IF_ERROR(writer_.Write(kube::Create(ExtensionOf(move), json::Serialize(move.PinnedExtension()))));
    // The right to patch is checked before the object is looked for.
    return writer_.rehearses() ? writer_.Write(kube::MergePatch(ExtensionOf(move), "{}")) : absl::OkStatus();
  }

  // The resolver writes a ClusterObjectDeployment once a bundle has passed all its checks.
  absl::Status AwaitAccepted(const Move& move) {
    if (!move.needs.empty()) return absl::OkStatus();  // It gets that far only after its dependencies.
    return Await(move, [&]() -> absl::StatusOr<Progress> {
      ASSIGN_OR_RETURN(const json::Value deployment,
                       writer_.Read(kube::GetMetadata({rollout::kDeploymentKind, "", move.name()})));
      if (!deployment.is_null()) return Progress{Progress::kDone};
      ASSIGN_OR_RETURN(const json::Value extension, client_.ReadJson(kube::Get(ExtensionOf(move))));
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
    for (int attempt = 0; attempt < Writer::kMaxAttempts && absl::IsAborted(deleted); ++attempt)
      deleted = TryRetiring(move);
    RETURN_IF_ERROR(deleted);
    return Await(move, [&]() -> absl::StatusOr<Progress> {
      // It has nothing left to do, and OLM v0 may not be there to remove it.
      RETURN_IF_ERROR(writer_.Amend(kube::GetMetadata(csv), [](const json::Value& live) {
        json::Value patch;
        std::vector<std::string> finalizers = json::Texts(live, "metadata.finalizers");
        if (std::erase(finalizers, migrate::kCsvFinalizer) > 0)
          json::Edit(patch, "metadata")["finalizers"] = json::ToArray(finalizers);
        return patch;
      }));
      ASSIGN_OR_RETURN(const json::Value live, writer_.Read(kube::GetMetadata(csv)));
      return Progress{live.is_null() ? Progress::kDone : Progress::kUnderWay, "waiting for the CSV to go"};
    });
  }

  // Aborted if OLM v0 has woken the CSV meanwhile.
  absl::Status TryRetiring(const Move& move) {
    const kube::Ref csv = CsvOf(move);
    ASSIGN_OR_RETURN(const json::Value found, writer_.Read(kube::GetMetadata(csv)));
    if (kube::IsBeingDeleted(found)) return absl::OkStatus();
    RETURN_IF_ERROR(CheckNoSuccessor(move));
    RETURN_IF_ERROR(writer_.Amend(kube::Get(csv), migrate::PausingPatch, "status"));
    // OLM v0 turns off the conversion of every CRD that a deleted CSV names here.
    RETURN_IF_ERROR(writer_.Amend(kube::Get(csv), [](const json::Value& live) {
      json::Value patch;
      if (!json::Items(live, "spec.webhookdefinitions").empty())
        json::Edit(patch, "spec")["webhookdefinitions"] = nullptr;
      return patch;
    }));
    if (!found.is_null()) {
      for (const auto* list : {&move.adopted, &move.kept, &move.discarded, &move.reissued}) {
        for (const kube::Ref& ref : *list)
          RETURN_IF_ERROR(writer_.Amend(kube::GetMetadata(ref),
                                        std::bind_front(migrate::DetachingPatch, std::cref(move), ref)));
      }
    }
    RETURN_IF_ERROR(Unsubscribe(move));
    RETURN_IF_ERROR(CheckNoSuccessor(move));
    ASSIGN_OR_RETURN(const json::Value paused, writer_.Read(kube::Get(csv)));
    if (paused.is_null()) return absl::OkStatus();
    if (!writer_.rehearses() && !migrate::PausingPatch(paused).is_null())
      return absl::AbortedError(fmt::format("OLM v0 keeps waking {}", migrate::Describe(csv)));
    // Whatever else names the CSV as its owner stays too.
    return writer_.Delete(csv, paused, "Orphan");
  }

  absl::Status CheckNoSuccessor(const Move& move) {
    ASSIGN_OR_RETURN(const auto csvs, writer_.List(olm_v0::OriginalCsvs(move.ns())));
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
      RETURN_IF_ERROR(writer_.DeleteIf({migrate::kSubscriptionKind, move.ns(), move.subscription()}, Always));
    ASSIGN_OR_RETURN(const auto plans, writer_.List({migrate::kInstallPlanKind, move.ns()}));
    for (const json::Value& plan : plans) {
      if (migrate::GoesWith(plan, move.csv()))
        RETURN_IF_ERROR(writer_.DeleteIf({migrate::kInstallPlanKind, move.ns(), kube::NameOf(plan)}, Always));
    }
    return absl::OkStatus();
  }

  absl::Status Release(const Move& move) {
    for (const kube::Ref& ref : move.reissued) RETURN_IF_ERROR(Discard(move, ref));
    for (const kube::Ref& ref : move.adopted) RETURN_IF_ERROR(Release(move, ref));
    return absl::OkStatus();
  }

  absl::Status Release(const Move& move, const kube::Ref& ref) {
    return writer_.Amend(kube::GetMetadata(ref),
                         std::bind_front(migrate::ReleasingPatch, std::cref(move), ref));
  }

  absl::Status AwaitInstalled(const Move& move) {
    const absl::Time retried = absl::Now() + kRolloutRetry;
    return Await(move, [&]() -> absl::StatusOr<Progress> {
      // The OperatorCondition may go with the CSV, and OLM v0 then makes a new Role and RoleBinding.
      for (const kube::Ref& ref : move.adopted) {
        if (ref.name == move.csv()) RETURN_IF_ERROR(Release(move, ref));
      }
      ASSIGN_OR_RETURN(const json::Value extension, client_.ReadJson(kube::Get(ExtensionOf(move))));
      Progress progress = ProgressOf(extension, extension);
      if (progress.state == Progress::kHeldUp && absl::Now() < retried)
        return Progress{Progress::kUnderWay, "waiting for Chandler to take the objects over"};
      if (progress.state != Progress::kDone) return progress;
      for (const kube::Ref& ref : move.webhooks) {
        ASSIGN_OR_RETURN(const json::Value configuration, writer_.Read(kube::Get(ref)));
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
    return writer_.Amend(kube::Get({operator_condition::kKind, move.ns(), move.csv()}),
                         [&](const json::Value& live) {
                           json::Value patch;
                           if (json::At(live, "metadata.uid") == json::At(move.condition, "uid"))
                             return patch;
                           for (const char* field : {"conditions", "overrides"}) {
                             if (json::Items(json::At(live, "spec"), field).empty() &&
                                 !json::Items(move.condition, field).empty())
                               json::Edit(patch, "spec")[field] = json::At(move.condition, field);
                           }
                           return patch;
                         });
  }

  absl::Status CleanUp(const Move& move) {
    for (const kube::Ref& ref : move.discarded) RETURN_IF_ERROR(Discard(move, ref));
    // OLM v0 may have generated more since the plan was made.
    const std::string of_csv = fmt::format("{}={}", olm_v0::kOwnerLabel, move.csv());
    for (const kube::Gvk& gvk : migrate::kGeneratedKinds) {
      RETURN_IF_ERROR(writer_.DeleteAll({gvk, "", of_csv}, [&](const json::Value& live) {
        return migrate::IsLabelledFor(live, move.csv(), move.ns(), move.watched) &&
               migrate::IsGenerated(live) && !migrate::IsAdopted(live) && !writer_.rehearses();
      }));
    }
    return writer_.DeleteAll(
        {olm_v0::kCsvKind, "", "", "metadata.name=" + move.csv()}, [&](const json::Value& live) {
          return migrate::IsCopy(live) && kube::AnnotationOf(live, olm_v0::kHomeAnnotation) == move.ns();
        });
  }

  // Only what this move has marked, and the extension has not taken.
  absl::Status Discard(const Move& move, const kube::Ref& ref) {
    return writer_.DeleteIf(ref, [&](const json::Value& live) {
      return !migrate::IsAdopted(live) &&
             (writer_.rehearses() ||
              kube::AnnotationOf(live, migrate::kSupersededAnnotation) == move.name() ||
              kube::AnnotationOf(live, rollout::kReleasedAnnotation) == move.package());
    });
  }

  absl::Status Await(const Move& move, const std::function<absl::StatusOr<Progress>()>& look) {
    return writer_.rehearses() ? absl::OkStatus() : AwaitProgress(invocation_, move.name(), look);
  }

  const Invocation& invocation_;
  kube::Client& client_;
  Writer& writer_;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> Rehearse(const Invocation& invocation, kube::Client& client,
                                                  const std::vector<Move>& moves) {
  std::set<std::string> obstacles;
  Writer writer(client, &obstacles);
  const absl::Status rehearsed = Mover(invocation, client, writer).Run(moves);
  // The survey has named a successor already.
  if (!absl::IsFailedPrecondition(rehearsed)) RETURN_IF_ERROR(rehearsed);
  return std::vector<std::string>(obstacles.begin(), obstacles.end());
}

absl::Status CarryOut(const Invocation& invocation, kube::Client& client, const std::vector<Move>& moves) {
  Writer writer(client, nullptr);
  return Mover(invocation, client, writer).Run(moves);
}

}  // namespace chandler::cli::migration
