#include "services/resolver/controllers/deployer.h"

#include "libs/common/base/digest.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/controllers/preflight.h"
#include "services/resolver/rollout/actor.h"
#include "services/resolver/rollout/inventory.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/packing.h"

namespace chandler::controllers {
namespace {

constexpr char kRenderInputsAnnotation[] = "chandler.dev/render-inputs";
constexpr char kBundleDigestAnnotation[] = "chandler.dev/bundle-digest";
constexpr char kPropertiesAnnotation[] = "olm.properties";

TextMap AnnotationsOf(const json::Value& spec_template) {
  return json::TextMembers(spec_template, "metadata.annotations");
}

// Chandler's own version and settings are left out, so that upgrading it restarts no operator.
std::string RenderInputs(const Extension& extension, const BundleIdentity& target) {
  const json::Array inputs = {json::ToObject(target.Annotations()), extension.object.uid, extension.config()};
  return Sha256Hex(json::Serialize(inputs)).substr(0, 32);
}

// What can change without rendering again.
void ApplySettings(const Extension& extension, json::Value& spec_template) {
  json::Object& annotations = json::Edit(spec_template, "metadata.annotations");
  for (const auto& entry : extension.account().AnnotationPatch()) {
    annotations.erase(entry.key());
    if (!entry.value().is_null()) annotations.insert(entry);
  }
  json::Edit(spec_template, "spec").erase("progressDeadlineMinutes");
  if (const int64_t minutes = json::Integer(extension.fields, "spec.progressDeadlineMinutes"); minutes != 0) {
    json::Edit(spec_template, "spec")["progressDeadlineMinutes"] = minutes;
  }
}

Deployer::Result Obstructed(Obstacle::Kind kind, const BundleIdentity& target, const absl::Status& cause) {
  return {Obstacle{kind, fmt::format("error for resolved bundle {} with version {}: {}", Quote(target.name),
                                     Quote(target.version), cause)}};
}

rollout::PackingOptions PackingOptionsFor(const Extension& extension, const BundleIdentity& target,
                                          const PulledBundle& pulled, const std::string& system_namespace) {
  rollout::PackingOptions options = {.owner = extension.owner(),
                                     .secret_namespace = system_namespace,
                                     .object_annotations = {{rollout::kPackageAnnotation, target.package},
                                                            {rollout::kVersionAnnotation, target.version}},
                                     .revision_annotations = target.Annotations()};
  options.revision_annotations[kRenderInputsAnnotation] = RenderInputs(extension, target);
  options.revision_annotations[kBundleDigestAnnotation] = pulled.digest;
  if (!pulled.content.properties().empty())
    options.revision_annotations[kPropertiesAnnotation] = pulled.content.properties();
  return options;
}

// What the bundle says of itself that does not stop it, but that its user should know.
std::vector<std::string> Doubts(const bundle::Bundle& content, const BundleIdentity& target) {
  std::vector<std::string> doubts;
  if (content.package() != target.package ||
      !content.version().starts_with(Split(target.version, '+').front())) {
    doubts.push_back(fmt::format("the catalog promised {} {}, but the image holds {} {}", target.package,
                                 target.version, Quote(content.package()), Quote(content.version())));
  }
  if (const std::vector<std::string> apis = content.RequiredApis(); !apis.empty()) {
    doubts.push_back(
        fmt::format("{} expects these APIs, which were not checked: {}", target.name, fmt::join(apis, ", ")));
  }
  if (content.MentionsOperatorCondition())
    doubts.push_back(target.name + " uses the OperatorCondition API, which Chandler does not serve");
  return doubts;
}

}  // namespace

Deployer::Deployer(const mirror::Mirror& extensions, rollout::Mirrors& mirrors, Images& images,
                   bundle::CertificateProvider provider, controller::Events& events,
                   std::function<void(const std::string&)> wake)
    : extensions_(extensions),
      mirrors_(mirrors),
      images_(images),
      provider_(provider),
      events_(events),
      pulls_(std::move(wake)) {}

absl::StatusOr<Deployer::Result> Deployer::Deploy(Extension& extension,
                                                  std::optional<kube::Object>& deployment,
                                                  const BundleIdentity& target, controller::Pass& pass) {
  const json::Value stored_template =
      deployment ? json::At(controller::FieldsOf(*deployment), "spec.template") : json::Value();
  json::Value spec_template = stored_template;
  const bool has_content = std::ranges::all_of(
      rollout::SecretsReferencedBy(json::Items(stored_template, "spec.phases"), mirrors_.system_namespace),
      [&](const kube::Ref& secret) { return mirrors_.secrets.Find(secret.name, secret.ns) != nullptr; });
  Result result;
  if (!has_content ||
      Lookup(AnnotationsOf(stored_template), kRenderInputsAnnotation) != RenderInputs(extension, target)) {
    ASSIGN_OR_RETURN(result, Prepare(extension, target, spec_template, pass));
  }
  if (spec_template.is_null()) return result;

  // Settings take effect even while a new bundle is held up: a new account must confine the old one too.
  ApplySettings(extension, spec_template);
  RETURN_IF_ERROR(pass.SetFinalizer(extensions_, extension.object, kUninstallFinalizer, true));
  if (spec_template != stored_template || !deployment->IsOwnedBy(extension.object.uid)) {
    RETURN_IF_ERROR(Write(extension, deployment, spec_template, pass));
  }
  if (!result.obstacle) pulls_.Forget(extension.object.name);

  return result;
}

absl::StatusOr<Deployer::Result> Deployer::Prepare(const Extension& extension, const BundleIdentity& target,
                                                   json::Value& spec_template, controller::Pass& pass) {
  const Pulls<PulledBundle>::State state = Pull(extension, target, spec_template);
  if (!state.result) {
    return Result{.obstacle = Obstacle{Obstacle::kPulling, fmt::format("Pulling bundle {} from {}.",
                                                                       Quote(target.name), target.image)},
                  .pulling_since = state.started};
  }
  if (const absl::Status& error = state.result->status(); !error.ok()) {
    return Obstructed(absl::IsInvalidArgument(error) ? Obstacle::kBlocked : Obstacle::kRetrying, target,
                      error);
  }
  const PulledBundle& pulled = **state.result;
  if (const absl::Status account = rollout::Actor(pass.client(), extension.account()).AccountExists();
      !account.ok()) {
    return Result{
        .obstacle =
            Obstacle{Obstacle::kNoAccount,
                     fmt::format("operation cannot proceed due to the following validation error(s): {}",
                                 account)},
        .needs_retry = true};
  }
  absl::StatusOr<std::vector<json::Value>> objects =
      bundle::Render(pulled.content, extension.install_namespace(), extension.config(), provider_);
  if (!objects.ok()) {
    return Obstructed(
        absl::IsInvalidArgument(objects.status()) ? Obstacle::kInvalidConfiguration : Obstacle::kRetrying,
        target, objects.status());
  }
  if (const absl::Status refusal = Preflight(pass.client(), extension, pulled.content, *objects, provider_);
      !refusal.ok()) {
    return Result{.obstacle = Obstructed(Obstacle::kRetrying, target, refusal).obstacle, .needs_retry = true};
  }
  absl::StatusOr<rollout::Packed> packed = rollout::Pack(
      *std::move(objects), PackingOptionsFor(extension, target, pulled, mirrors_.system_namespace));
  if (!packed.ok()) return Obstructed(Obstacle::kRetrying, target, packed.status());
  RETURN_IF_ERROR(StoreSecrets(extension, std::move(packed->secrets), pass));
  spec_template = std::move(packed->deployment_template);
  for (std::string& doubt : Doubts(pulled.content, target)) {
    events_.Record({extensions_.RefOf(extension.object), extension.object.uid, "BundleUnchecked",
                    std::move(doubt), true});
  }
  return Result();
}

Pulls<PulledBundle>::State Deployer::Pull(const Extension& extension, const BundleIdentity& target,
                                          const json::Value& stored_template) {
  absl::StatusOr<image::Reference> reference = image::ParseReference(target.image);
  if (!reference.ok()) {
    pulls_.Forget(extension.object.name);
    return {.result = reference.status()};
  }
  // A bundle is rendered again from the content that was installed, even if its tag has moved since.
  const TextMap recorded = AnnotationsOf(stored_template);
  const std::optional<BundleIdentity> held = BundleIdentity::Of(recorded);
  if (const std::string_view digest = Lookup(recorded, kBundleDigestAnnotation);
      held && held->Annotations() == target.Annotations() && image::IsDigest(digest)) {
    reference = reference->Pinned(digest);
  }
  return pulls_.Poll(extension.object.name,
                     {.id = fmt::format("{} {}", extension.object.uid, reference->ToString()),
                      .registry = reference->registry,
                      .run = std::bind_front(&Images::PullBundle, &images_, *reference),
                      .is_final = std::bind_front(Images::IsFinal, *reference)});
}

// The extension owns them until a revision does, so that a crash leaves none without an owner.
absl::Status Deployer::StoreSecrets(const Extension& extension, std::vector<json::Value> secrets,
                                    controller::Pass& pass) const {
  for (json::Value& secret : secrets) {
    const kube::Ref ref = rollout::RefOf(secret);
    if (mirrors_.secrets.Find(ref.name, ref.ns)) continue;
    json::Edit(secret, "metadata")["ownerReferences"].emplace_array().push_back(
        controller::ControllerReference(kExtensionKind, extension.object));
    RETURN_IF_ERROR(
        Prefixed("storing the bundle's objects",
                 pass.Write(mirrors_.secrets, kube::Create(ref, json::Serialize(secret))).status()));
  }
  return absl::OkStatus();
}

absl::Status Deployer::DeleteUnusedSecrets(const Extension& extension, const kube::Object& deployment,
                                           kube::Client& client) const {
  std::vector<kube::ObjectPtr> unadopted = mirrors_.secrets.Indexed(extension.owner().Key());
  std::erase_if(unadopted,
                [&](const kube::ObjectPtr& secret) { return !secret->IsOwnedBy(extension.object.uid); });
  const auto keep_those_of = [&](const json::Value& holder) {
    for (const kube::Ref& used :
         rollout::SecretsReferencedBy(json::Items(holder, "spec.phases"), mirrors_.system_namespace)) {
      std::erase_if(unadopted, [&](const kube::ObjectPtr& secret) { return secret->name == used.name; });
    }
  };
  if (unadopted.empty()) return absl::OkStatus();
  keep_those_of(json::At(controller::FieldsOf(deployment), "spec.template"));
  for (const kube::ObjectPtr& set : mirrors_.sets.Indexed(extension.owner().Key()))
    keep_those_of(controller::FieldsOf(*set));
  for (const kube::ObjectPtr& secret : unadopted) {
    const absl::Status deleted =
        client.Send(kube::Delete(mirrors_.secrets.RefOf(*secret), secret->uid, secret->resource_version))
            .status();
    if (!kube::IsGone(deleted)) RETURN_IF_ERROR(deleted);
  }
  return absl::OkStatus();
}

absl::Status Deployer::Write(const Extension& extension, std::optional<kube::Object>& deployment,
                             json::Value spec_template, controller::Pass& pass) const {
  const kube::Ref ref = {rollout::kDeploymentKind, "", extension.object.name};
  json::Value body = json::Object{{"apiVersion", ref.gvk.ApiVersion()}, {"kind", ref.gvk.kind}};
  json::Object& metadata = json::Edit(body, "metadata");
  metadata["name"] = ref.name;
  metadata["resourceVersion"] = deployment ? deployment->resource_version : kube::kOnlyIfAbsent;
  if (deployment) metadata["uid"] = deployment->uid;
  metadata["labels"] = json::ToObject(extension.owner().Labels());
  metadata["finalizers"] = json::ToArray({rollout::kTeardownFinalizer});
  metadata["ownerReferences"].emplace_array().push_back(
      controller::ControllerReference(kExtensionKind, extension.object));
  json::Edit(body, "spec")["template"] = std::move(spec_template);
  ASSIGN_OR_RETURN(
      deployment,
      pass.Write(mirrors_.deployments, kube::Apply(ref, json::Serialize(body),
                                                   "olm.operatorframework.io/clusterextension-controller")));
  return absl::OkStatus();
}

void Deployer::CollectBundles() {
  StringSet digests;
  for (const kube::ObjectPtr& deployment : mirrors_.deployments.All()) {
    digests.emplace(Lookup(AnnotationsOf(json::At(controller::FieldsOf(*deployment), "spec.template")),
                           kBundleDigestAnnotation));
  }
  images_.KeepBundles(digests);
}

}  // namespace chandler::controllers
