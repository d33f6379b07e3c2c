#include "services/resolver/controllers/preflight.h"

#include <set>

#include "libs/operator_condition/objects.h"
#include "services/resolver/bundle/crd_upgrade.h"
#include "services/resolver/rollout/inventory.h"

namespace chandler::controllers {
namespace {

absl::Status CheckServerVersion(kube::Client& client, const bundle::Bundle* content) {
  if (content == nullptr || content->min_kube_version().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string version, client.ServerVersion());
  return content->CheckKubeVersion(version);
}

absl::Status CheckApis(kube::Client& client, const bundle::Bundle* content,
                       const std::vector<json::Value>& objects, bundle::CertificateProvider provider) {
  const kube::Gvk service_ca = {"operator.openshift.io", "v1", "ServiceCA"};
  std::set<kube::Gvk> needed;
  for (const json::Value& object : objects) needed.insert(rollout::RefOf(object).gvk);
  if (content != nullptr && content->HasWebhooks() &&
      provider == bundle::CertificateProvider::kOpenShiftServiceCa)
    needed.insert(service_ca);
  std::vector<std::string> missing;
  std::string_view hint;
  for (const kube::Gvk& gvk : needed) {
    const bool is_lasting = gvk.group.find('.') == std::string::npos || gvk.group.ends_with(".k8s.io") ||
                            gvk == operator_condition::kKind;
    const absl::Status served = (is_lasting ? client.Discover(gvk) : client.DiscoverAfresh(gvk)).status();
    if (!absl::IsUnimplemented(served)) {
      RETURN_IF_ERROR(served);
      continue;
    }
    const bool is_provider = gvk == service_ca || gvk.group == "cert-manager.io";
    const bool is_shipped = std::ranges::any_of(objects, [&](const json::Value& crd) {
      return json::Text(crd, "kind") == kube::kCrdKind.kind &&
             gvk.Is(json::Text(crd, "spec.group"), json::Text(crd, "spec.names.kind"));
    });
    // A bundle that ships the provider could never start it: the certificate comes before the Deployment.
    if (is_shipped && (!is_provider || content == nullptr)) continue;
    missing.push_back(fmt::format("{} ({})", gvk.kind, gvk.ApiVersion()));
    if (is_provider) {
      hint = gvk == service_ca ? "; its webhooks need certificates from the OpenShift service CA"
                               : "; its webhooks need certificates, so install cert-manager first";
    }
  }
  if (missing.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "the bundle needs APIs that the cluster does not serve: {}{}", fmt::join(missing, ", "), hint));
}

void CheckCrds(rollout::Actor& actor, const std::vector<json::Value>& objects,
               std::vector<absl::Status>& findings) {
  std::vector<const json::Value*> crds;
  std::vector<kube::Call> calls;
  for (const json::Value& object : objects) {
    kube::Ref ref = rollout::RefOf(object);
    if (ref.gvk != kube::kCrdKind) continue;
    crds.push_back(&object);
    calls.push_back(kube::Get(std::move(ref)));
  }
  const std::vector<absl::StatusOr<std::string>> replies = actor.SendAll(std::move(calls));
  for (size_t i = 0; i < replies.size(); ++i) {
    if (absl::IsNotFound(replies[i].status())) continue;
    const absl::StatusOr<json::Value> live = replies[i].ok() ? json::Parse(*replies[i]) : replies[i].status();
    findings.push_back(live.ok() ? bundle::CheckCrdUpgrade(*live, *crds[i]) : live.status());
  }
}

}  // namespace

std::vector<absl::Status> Preflight(kube::Client& client, rollout::Actor& actor, const Subject& subject,
                                    const Draft& draft, bundle::CertificateProvider provider) {
  std::vector<absl::Status> findings = {CheckServerVersion(client, draft.content),
                                        CheckApis(client, draft.content, draft.objects, provider),
                                        actor.CheckRights(draft.objects)};
  if (findings.back().ok() && subject.checks_crds && !draft.has_live_crds)
    CheckCrds(actor, draft.objects, findings);
  std::erase(findings, absl::OkStatus());
  return findings;
}

}  // namespace chandler::controllers
