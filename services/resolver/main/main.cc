#include <absl/flags/flag.h>
#include <grpcpp/impl/service_type.h>

#include "libs/common/base/files.h"
#include "libs/common/controller/crd_installer.h"
#include "libs/common/http/url.h"
#include "libs/common/reporter/reporter.h"
#include "libs/common/server/shell.h"
#include "libs/rpc_rights/table.h"
#include "services/resolver/api/service.h"
#include "services/resolver/catalog_http/server.h"
#include "services/resolver/controllers/bundle_deployment_controller.h"
#include "services/resolver/controllers/catalog_controller.h"
#include "services/resolver/controllers/extension_controller.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/controllers/olm_v1_guard.h"
#include "services/resolver/controllers/operator_controller.h"
#include "services/resolver/controllers/pull_secrets.h"
#include "services/resolver/main/crds.h"
#include "services/resolver/preview/previewer.h"
#include "services/resolver/rollout/deployment_controller.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/set_controller.h"

// NOLINTBEGIN(bugprone-*): Abseil's macro.
ABSL_FLAG(std::string, watcher, chandler::server::LoopbackAddress(chandler::server::kWatcherPort),
          "HOST:PORT of the watcher.");
ABSL_FLAG(std::string, status, chandler::server::LoopbackAddress(chandler::server::kStatusPort),
          "HOST:PORT of the status service.");
ABSL_FLAG(std::string, cluster_operator, "chandler", "The ClusterOperator to report to.");
ABSL_FLAG(std::string, cache_dir, "",
          "Holds pulled images, and may be deleted at any time. Default: a temporary folder.");
ABSL_FLAG(std::string, pull_cas_dir, "",
          "A folder of CAs (*.crt) and client pairs (*.cert, *.key) for registries.");
ABSL_FLAG(std::string, cert_provider, "cert-manager",
          "Issues webhooks' certificates: cert-manager or openshift-service-ca.");
ABSL_FLAG(std::string, catalog_listen, chandler::server::LoopbackAddress(7476),
          "HOST:PORT for the catalogs' HTTP API.");
ABSL_FLAG(std::string, catalog_url, "",
          "Where others reach the catalogs' HTTP API, for status.urls.base. Default: from --catalog-listen.");
ABSL_FLAG(absl::Duration, poll_minute, absl::Minutes(1), "The unit of pollIntervalMinutes. For tests.");
ABSL_FLAG(std::string, global_pull_secret, "", "NAMESPACE/NAME of a Secret with logins for registries.");
ABSL_FLAG(std::string, service_account, "chandler-resolver",
          "The ServiceAccount in the system namespace whose imagePullSecrets are used too.");
ABSL_FLAG(std::string, registries_conf, chandler::image::kUsualRegistriesConf,
          "Names mirrors and blocked registries.");
ABSL_FLAG(std::string, signature_policy, chandler::image::kUsualSignaturePolicy,
          "Says which images need signatures.");
ABSL_FLAG(std::string, olm_namespace, "",
          "Where OLM v1 kept its Secrets, if it was not the system namespace and OLM's RBAC is gone.");
// NOLINTEND(bugprone-*)

namespace chandler::resolver {
namespace {

absl::StatusOr<bundle::CertificateProvider> ProviderFromFlag() {
  const std::string name = absl::GetFlag(FLAGS_cert_provider);
  if (name == "cert-manager") return bundle::CertificateProvider::kCertManager;
  if (name == "openshift-service-ca") return bundle::CertificateProvider::kOpenShiftServiceCa;
  return absl::InvalidArgumentError(
      fmt::format("--cert-provider is {}; use cert-manager or openshift-service-ca", Quote(name)));
}

absl::StatusOr<controllers::CatalogController::Options> CatalogOptionsFromFlags(bool has_tls) {
  std::string url = absl::GetFlag(FLAGS_catalog_url);
  if (!url.empty() && !http::ParseUrl(url))
    return absl::InvalidArgumentError(
        fmt::format("--catalog-url: {} is not an http or https URL", Quote(url)));
  if (url.empty()) url = (has_tls ? "https://" : "http://") + absl::GetFlag(FLAGS_catalog_listen);
  if (url.ends_with('/')) url.pop_back();
  const absl::Duration minute = absl::GetFlag(FLAGS_poll_minute);
  if (minute <= absl::ZeroDuration()) return absl::InvalidArgumentError("--poll-minute must be positive");
  return controllers::CatalogController::Options{std::move(url), minute};
}

// A user's failing catalog or extension is no fault of Chandler's, so only the controllers' inputs count.
reporter::Health HealthOf(std::span<controller::Controller* const> runtimes) {
  for (const controller::Controller* runtime : runtimes) {
    if (auto hindrance = runtime->hindrance()) {
      return {hindrance->is_fault ? reporter::Result::kError : reporter::Result::kWaiting,
              std::move(hindrance->cause)};
    }
  }
  return {};
}

absl::Status Run(const server::Shell& shell) {
  ASSIGN_OR_RETURN(const bundle::CertificateProvider provider, ProviderFromFlag());
  ASSIGN_OR_RETURN(const auto catalog_options, CatalogOptionsFromFlags(shell.serves_tls()));
  const auto global_secret =
      controllers::PullSecrets::ParseSecretName(absl::GetFlag(FLAGS_global_pull_secret));
  RETURN_IF_ERROR(Prefixed("--global-pull-secret", global_secret.status()));
  std::optional<TempDir> scratch;
  image::Options options = {.cache_dir = absl::GetFlag(FLAGS_cache_dir),
                            .certificates_dir = absl::GetFlag(FLAGS_pull_cas_dir),
                            .registries_conf = absl::GetFlag(FLAGS_registries_conf),
                            .signature_policy = absl::GetFlag(FLAGS_signature_policy)};
  if (options.cache_dir.empty()) {
    ASSIGN_OR_RETURN(scratch, TempDir::Create());
    options.cache_dir = scratch->path();
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<image::Puller> puller, image::Puller::Create(options));
  controllers::Images images(*puller, options.cache_dir);

  const mirror::Channel watcher = shell.Dial(absl::GetFlag(FLAGS_watcher));
  controller::Leader leader(shell.kube_config(), watcher, shell.system_namespace(), "chandler-resolver");
  kube::Client client(shell.kube_config(), [&] { return leader.leading(); });
  controller::Events events(client, "chandler.dev/resolver");
  mirror::Mirror catalog_mirror(watcher, {controllers::kCatalogKind}, {.fields = {"spec", "status"}});
  mirror::Mirror bundle_deployment_mirror(watcher, {rollout::kBundleDeploymentKind},
                                          {.fields = {"spec", "status"}});
  rollout::Mirrors mirrors(watcher, shell.system_namespace());

  controllers::OlmV1Guard guard(watcher, client, leader);
  controller::CrdInstaller installer(Crds(), watcher, client, leader, OlmV1Crds());
  controllers::PullSecrets secrets(
      {*global_secret, shell.system_namespace(), absl::GetFlag(FLAGS_service_account)}, watcher, images,
      client, events);
  controllers::CatalogPublisher publisher(catalog_mirror, images, client);
  controllers::CatalogController catalogs(catalog_mirror, images, publisher, catalog_options, client, leader);
  controllers::Planner planner(publisher, leader);
  controllers::Deployer deployer(mirrors, images, provider, events);
  const controllers::Services services = {client,    leader,  events,   mirrors,
                                          publisher, planner, deployer, absl::GetFlag(FLAGS_olm_namespace)};
  controllers::ExtensionController extensions(services);
  controllers::BundleDeploymentController bundle_deployments(services, bundle_deployment_mirror);
  controllers::OperatorController operators(services, bundle_deployment_mirror);
  rollout::DeploymentController deployments(mirrors, client, leader);
  rollout::SetController sets(mirrors, client, leader, events, [&](const rollout::Owner& owner) {
    return planner.TeardownHold(controllers::PlannerKeyOf(owner));
  });
  const std::array runtimes = {&guard.runtime(),     &secrets.runtime(),     &publisher.runtime(),
                               &catalogs.runtime(),  &extensions.runtime(),  &bundle_deployments.runtime(),
                               &operators.runtime(), &deployments.runtime(), &sets.runtime()};
  catalog_http::Server catalog_api(
      std::bind_front(&controllers::CatalogPublisher::FindEdition, &publisher),
      shell.serves_tls() ? server::HttpServer::kTls : server::HttpServer::kPlain);
  RETURN_IF_ERROR(Prefixed("--catalog-listen", catalog_api.Start(absl::GetFlag(FLAGS_catalog_listen))));
  installer.Start();
  for (controller::Controller* runtime : runtimes) runtime->Start();

  const reporter::Reporter reporter(
      shell.Dial(absl::GetFlag(FLAGS_status)), absl::GetFlag(FLAGS_cluster_operator), "Resolver",
      [&]() -> std::optional<reporter::Health> {
        if (!leader.holds_lease()) return std::nullopt;
        const std::string sign = guard.sign();
        return sign.empty()
                   ? HealthOf(runtimes)
                   : reporter::Health{reporter::Result::kWaiting, fmt::format("OLM v1 to stop ({})", sign)};
      });
  preview::Previewer previewer(shell.kube_config(), mirrors, extensions.extensions(), planner, images,
                               provider);
  const std::unique_ptr<grpc::Service> service = api::MakeResolverService(
      publisher.holder(),
      [&](std::string_view image, const std::stop_token& stop) -> absl::StatusOr<bundle::Bundle> {
        ASSIGN_OR_RETURN(const image::Reference reference, image::ParseReference(image));
        ASSIGN_OR_RETURN(controllers::PulledBundle pulled, images.PullBundle(reference, false, stop));
        return *std::move(pulled.content);
      },
      std::bind_front(&preview::Previewer::Preview, &previewer), &shell.guard());
  const auto readiness = [&] {
    const reporter::Health health = HealthOf(runtimes);
    if (health.result != reporter::Result::kSuccess)
      return absl::UnavailableError("held back by: " + health.message);
    return publisher.holder().Get() ? absl::OkStatus() : absl::UnavailableError("reading the catalogs");
  };
  const absl::Status served =
      shell.Serve({.services = {service.get()},
                   .max_request_bytes = api::kMaxRequestBytes,
                   .readiness = readiness,
                   .on_listening = [&](const std::string& replica) { leader.Start(replica); }});
  // Through the planner the controllers read each other's mirrors, so all stop before any is destroyed.
  for (controller::Controller* runtime : runtimes) runtime->Stop();
  return served;
}

}  // namespace
}  // namespace chandler::resolver

int main(int argc, char** argv) {
  return chandler::server::Main(argc, argv,
                                {.name = "chandler-resolver",
                                 .summary = "Serves catalogs, chooses bundles and installs them.",
                                 .default_port = chandler::server::kResolverPort,
                                 .rules = chandler::rpc_rights::Table()},
                                chandler::resolver::Run);
}
