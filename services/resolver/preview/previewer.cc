#include "services/resolver/preview/previewer.h"

#include "libs/common/controller/pass.h"
#include "libs/common/server/convert.h"
#include "services/resolver/controllers/preflight.h"
#include "services/resolver/controllers/preparation.h"
#include "services/resolver/preview/forecast.h"
#include "services/resolver/preview/request.h"
#include "services/resolver/select/deprecation.h"

namespace chandler::preview {
namespace {

using controllers::BundleIdentity;

void Describe(const BundleIdentity& identity, v1::Bundle& bundle) {
  bundle.set_name(identity.name);
  bundle.set_version(identity.version);
  if (identity.release) bundle.set_release(*identity.release);
  bundle.set_image(identity.image);
}

void AddPlan(const controllers::Extension& extension, const controllers::Planner::Rehearsal& rehearsal,
             v1::PreviewResponse& response) {
  const solve::Plan& plan = rehearsal.verdict.plan;
  response.set_needs_approval(rehearsal.needs_approval);
  if (const std::optional<controllers::Obstacle> refusal = extension.RollbackRefusal(plan)) {
    response.add_blockers(refusal->message);
  } else if (const std::string& obstacle = rehearsal.verdict.obstacle; !obstacle.empty()) {
    // Dependencies that Chandler adds, or that are on their way, only take time.
    (plan.waits ? response.mutable_warnings() : response.mutable_blockers())->Add(std::string(obstacle));
  }
  if (!plan.held_back.empty()) response.add_warnings(plan.held_back);
  for (const solve::Provision& need : rehearsal.needs) {
    v1::PreviewDependency& dependency = *response.add_dependencies();
    dependency.set_requirement(need.requirement);
    dependency.set_provider(need.provider);
  }
  if (rehearsal.bundle != nullptr) {
    response.mutable_bundle()->set_catalog(plan.decision.catalog->name);
    response.mutable_bundle()->set_deprecated(rehearsal.bundle->deprecated);
  }
  for (const conditions::Condition& condition : select::DeprecationConditions(
           plan.decision.package, rehearsal.verdict.request.channels, response.bundle().name()))
    *response.add_conditions() = server::ToProto(condition);
}

v1::PreviewAction ActionOf(const controllers::Extension& extension, const controllers::Subject& subject,
                           const BundleIdentity& target, const rollout::Mirrors& mirrors) {
  if (!extension.installed) return v1::PREVIEW_ACTION_INSTALL;
  const bool is_installed = extension.installed->Key() == target.Key();
  const kube::ObjectPtr revision = mirrors.sets.Find(extension.installed_revision);
  if (is_installed && revision && extension.held && extension.held->Key() == target.Key() &&
      controllers::IsCurrent(subject, target, revision->annotations))
    return v1::PREVIEW_ACTION_NONE;
  if (subject.rolls_back) return v1::PREVIEW_ACTION_ROLL_BACK;
  return is_installed ? v1::PREVIEW_ACTION_RECONFIGURE : v1::PREVIEW_ACTION_UPGRADE;
}

}  // namespace

absl::Status Previewer::Preview(const select::CatalogList& catalogs, const kube::User& caller,
                                const std::stop_token& stop, const v1::PreviewRequest& request,
                                v1::PreviewResponse& response) {
  ASSIGN_OR_RETURN(const kube::Object requested, RequestedExtension(client_, caller, request));
  controllers::Extension extension(requested, mirrors_);
  ASSIGN_OR_RETURN(const controllers::Planner::Rehearsal rehearsal,
                   planner_.Rehearse(extension.AsParticipant(), catalogs));
  const solve::Plan& plan = rehearsal.verdict.plan;
  std::optional<BundleIdentity> target = extension.Target(plan);
  if (rehearsal.bundle != nullptr && rehearsal.bundle != plan.target)
    target = BundleIdentity::Of(*rehearsal.bundle);
  if (!target && plan.decision.FallsBack() && extension.rollback_version.empty()) target = extension.held;

  response.set_name(requested.name);
  if (extension.installed) Describe(*extension.installed, *response.mutable_installed());
  if (target) Describe(*target, *response.mutable_bundle());
  AddPlan(extension, rehearsal, response);
  const controllers::Subject subject = extension.AsSubject(extensions_, &plan);
  response.set_action(target ? ActionOf(extension, subject, *target, mirrors_) : v1::PREVIEW_ACTION_NONE);
  return !target || response.action() == v1::PREVIEW_ACTION_NONE
             ? absl::OkStatus()
             : Rehearse(subject, *target, caller, stop, response);
}

absl::Status Previewer::Rehearse(const controllers::Subject& subject, const BundleIdentity& target,
                                 const kube::User& caller, const std::stop_token& stop,
                                 v1::PreviewResponse& response) {
  const auto block = [&](const auto& reason) { response.add_blockers(fmt::format("{}", reason)); };
  const kube::ObjectPtr deployment = mirrors_.deployments.Find(subject.deployment_name);
  const controllers::Preparation preparation(
      client_, mirrors_, subject, target,
      deployment ? json::TextMembers(controller::FieldsOf(*deployment), "spec.template.metadata.annotations")
                 : TextMap(),
      provider_);
  if (const std::optional<controllers::Obstacle> hold = preparation.Gate()) block(hold->message);
  if (kube::IsGone(
          client_.Send(kube::GetMetadata({{"", "v1", "Namespace"}, "", subject.install_namespace})).status()))
    block(fmt::format("namespace {} does not exist", Quote(subject.install_namespace)));

  absl::StatusOr<controllers::PulledBundle> pulled;
  if (subject.retained == nullptr) {
    const absl::StatusOr<image::Reference> image = preparation.Image();
    pulled = image.ok() ? images_.PullBundle(*image, false, stop) : image.status();
    if (!pulled.ok()) {
      block(pulled.status());
      return absl::OkStatus();
    }
  }
  auto composed = preparation.Compose(pulled.ok() ? &*pulled : nullptr);
  if (const auto* obstacle = std::get_if<controllers::Obstacle>(&composed)) {
    block(obstacle->message);
    return absl::OkStatus();
  }
  auto& draft = std::get<controllers::Draft>(composed);
  for (const std::string& doubt : draft.doubts) response.add_warnings(doubt);
  // The forecast checks the CRDs, even those that the account may not read.
  controllers::Subject unchecked = subject;
  unchecked.checks_crds = false;
  rollout::Actor actor(client_, unchecked.account);
  for (const absl::Status& finding : controllers::Preflight(client_, actor, unchecked, draft, provider_))
    block(finding);
  const absl::StatusOr<rollout::Packed> packed = preparation.Pack(std::move(draft));
  if (!packed.ok()) {
    block(packed.status());
    return absl::OkStatus();
  }
  return AddForecast({client_, caller, subject, preparation.revisions(), mirrors_.system_namespace}, *packed,
                     response);
}

}  // namespace chandler::preview
