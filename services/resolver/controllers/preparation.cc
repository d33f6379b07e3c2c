#include "services/resolver/controllers/preparation.h"

#include "services/resolver/controllers/preflight.h"
#include "services/resolver/controllers/rollback.h"
#include "services/resolver/controllers/steering.h"
#include "services/resolver/controllers/upgrade_gate.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

// It is no part of a revision, since other operators may come to share it.
absl::Status EnsureNamespace(kube::Client& client, const std::string& name) {
  const json::Object body = {
      {"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", json::Object{{"name", name}}}};
  const absl::Status created =
      client.Send(kube::Create({{"", "v1", "Namespace"}}, json::Serialize(body))).status();
  return absl::IsAlreadyExists(created) ? absl::OkStatus() : created;
}

Obstacle Retried(Obstacle obstacle) {
  obstacle.needs_retry = true;
  return obstacle;
}

}  // namespace

Preparation::Preparation(kube::Client& client, const rollout::Mirrors& mirrors, const Subject& subject,
                         const BundleIdentity& target, TextMap held, bundle::CertificateProvider provider)
    : client_(client),
      system_namespace_(mirrors.system_namespace),
      subject_(subject),
      target_(target),
      held_(std::move(held)),
      provider_(provider),
      actor_(client, subject.account),
      revisions_(rollout::ToRevisions(mirrors.sets.Indexed(subject.owner().Key()))) {}

bool Preparation::IsTarget(const TextMap& annotations) const {
  const std::optional<BundleIdentity> bundle = BundleIdentity::Of(annotations);
  return bundle && bundle->Key() == target_.Key();
}

absl::StatusOr<image::Reference> Preparation::Image() const {
  ASSIGN_OR_RETURN(const image::Reference reference, image::ParseReference(target_.image));
  const std::string_view digest = Lookup(held_, kBundleDigestAnnotation);
  return IsTarget(held_) && image::IsDigest(digest) ? reference.Pinned(digest) : reference;
}

std::variant<Draft, Obstacle> Preparation::Compose(const PulledBundle* pulled) const {
  std::variant<Draft, Obstacle> outcome = pulled == nullptr
                                              ? DraftRetained(client_, *subject_.retained, system_namespace_)
                                              : DraftBundle(actor_, subject_, target_, *pulled, provider_);
  // A bundle that was rolled back to keeps the newer CRDs when it is rendered again, too.
  const std::string_view left =
      Lookup(held_, IsTarget(held_) ? kRolledBackFromAnnotation : rollout::kVersionAnnotation);
  auto* draft = std::get_if<Draft>(&outcome);
  if (draft == nullptr || (pulled != nullptr && (!IsTarget(held_) || left.empty()))) return outcome;
  draft->annotations[kRolledBackFromAnnotation] = left.empty() ? target_.version : left;
  const absl::Status kept = KeepLiveCrds(actor_, subject_, revisions_, *draft);
  return kept.ok() ? std::move(outcome) : RollbackObstacle(target_.version, kept);
}

std::optional<Obstacle> Preparation::Gate() const {
  const rollout::Revision* replaced = InstalledRevision(revisions_);
  if (subject_.rolls_back || replaced == nullptr || IsTarget(held_) || IsTarget(replaced->object.annotations))
    return std::nullopt;
  const absl::StatusOr<std::optional<std::string>> hold = UpgradeHold(actor_, *replaced);
  if (!hold.ok()) return Retried(BundleObstacle(Obstacle::kRetrying, target_, hold.status()));
  if (!*hold) return std::nullopt;
  return Obstacle{Obstacle::kRetrying,
                  fmt::format("the upgrade to {} waits: {}", Quote(target_.name), **hold)};
}

absl::StatusOr<rollout::Packed> Preparation::Pack(Draft draft) const {
  return rollout::Pack(std::move(draft.objects),
                       {.owner = subject_.owner(),
                        .secret_namespace = system_namespace_,
                        .object_annotations = {{rollout::kPackageAnnotation, target_.package},
                                               {rollout::kVersionAnnotation, target_.version}},
                        .revision_annotations = std::move(draft.annotations)});
}

std::variant<Preparation::Prepared, Obstacle> Preparation::Run(const PulledBundle* pulled) const {
  if (const absl::Status& account = actor_.AccountExists(); !account.ok()) {
    return Retried(
        {Obstacle::kNoAccount,
         fmt::format("operation cannot proceed due to the following validation error(s): {}", account)});
  }
  std::variant<Draft, Obstacle> composed = Compose(pulled);
  if (auto* obstacle = std::get_if<Obstacle>(&composed)) return std::move(*obstacle);
  auto& draft = std::get<Draft>(composed);

  const std::vector<absl::Status> findings = Preflight(client_, actor_, subject_, draft, provider_);
  absl::Status refusal;
  if (!findings.empty()) {
    refusal = absl::FailedPreconditionError(fmt::format("{}", fmt::join(findings, "\n")));
  } else if (!draft.suggested_namespace.empty()) {
    refusal = EnsureNamespace(client_, draft.suggested_namespace);
  }
  if (!refusal.ok()) return Retried(BundleObstacle(Obstacle::kRetrying, target_, refusal));
  if (std::optional<Obstacle> hold = Gate()) return *std::move(hold);
  std::vector<std::string> doubts = std::move(draft.doubts);
  absl::StatusOr<rollout::Packed> packed = Pack(std::move(draft));
  if (!packed.ok()) return BundleObstacle(Obstacle::kRetrying, target_, packed.status());
  return Prepared{*std::move(packed), std::move(doubts)};
}

}  // namespace chandler::controllers
