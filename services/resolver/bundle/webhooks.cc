#include "services/resolver/bundle/webhooks.h"

#include "services/resolver/bundle/names.h"

namespace chandler::bundle {
namespace {

void AskForCaBundle(const Install& install, const Webhook& webhook, json::Value& object) {
  json::Object& annotations = json::Edit(object, "metadata.annotations");
  if (install.provider == CertificateProvider::kCertManager) {
    annotations["cert-manager.io/inject-ca-from"] =
        fmt::format("{}/{}", install.home, ServingNames(webhook.deployment).certificate);
  } else {
    annotations["service.beta.openshift.io/inject-cabundle"] = "true";
  }
}

json::Object ServiceReference(const Install& install, const Webhook& webhook) {
  json::Object service = {{"namespace", install.home},
                          {"name", ServingNames(webhook.deployment).service},
                          {"port", webhook.port}};
  if (const json::Value& path = json::At(*webhook.definition, "webhookPath"); !path.is_null())
    service["path"] = path;
  return service;
}

json::Value AdmissionConfiguration(const Install& install, const Webhook& webhook) {
  const bool mutating = webhook.type == kMutatingWebhook;
  json::Value entry = json::Object{{"name", webhook.object_name}};
  for (const std::string_view key : {"rules", "failurePolicy", "matchPolicy", "objectSelector", "sideEffects",
                                     "timeoutSeconds", "admissionReviewVersions", "reinvocationPolicy"}) {
    const json::Value& value = json::At(*webhook.definition, key);
    if (!value.is_null() && (mutating || key != "reinvocationPolicy")) json::Edit(entry)[key] = value;
  }
  json::Edit(entry, "clientConfig.service") = ServiceReference(install, webhook);
  if (const std::string& watched = install.config.watch_namespace; !watched.empty()) {
    json::Edit(entry, "namespaceSelector")["matchExpressions"].emplace_array().push_back(json::Object{
        {"key", "kubernetes.io/metadata.name"}, {"operator", "In"}, {"values", json::ToArray({watched})}});
  }
  json::Value configuration = NewObject(
      "admissionregistration.k8s.io/v1",
      mutating ? "MutatingWebhookConfiguration" : "ValidatingWebhookConfiguration", webhook.object_name);
  json::Edit(configuration)["webhooks"].emplace_array().push_back(std::move(entry));
  AskForCaBundle(install, webhook, configuration);
  return configuration;
}

// The target of each port of a Deployment's Service.
absl::StatusOr<std::map<int64_t, json::Value>> ServicePorts(const Install& install,
                                                            std::string_view deployment) {
  std::map<int64_t, json::Value> targets;
  for (const Webhook& webhook : install.webhooks) {
    if (webhook.deployment != deployment) continue;
    json::Value target = json::At(*webhook.definition, "targetPort");
    if (target.is_null()) target = webhook.port;
    const json::Value& earlier = targets.try_emplace(webhook.port, target).first->second;
    if (earlier != target) {
      return absl::FailedPreconditionError(
          fmt::format("webhooks of deployment '{}' send port {} to two target ports, {} and {}", deployment,
                      webhook.port, json::Serialize(earlier), json::Serialize(target)));
    }
  }
  return targets;
}

json::Value WebhookService(const Install& install, const ServingNames& names, const json::Value& entry,
                           const std::map<int64_t, json::Value>& targets) {
  json::Value service = NewObject("v1", "Service", names.service, install.home);
  json::Array& ports = json::Edit(service, "spec")["ports"].emplace_array();
  for (const auto& [port, target] : targets) {
    ports.push_back(json::Object{{"name", std::to_string(port)}, {"port", port}, {"targetPort", target}});
  }
  if (const json::Object& labels = json::Members(entry, "spec.selector.matchLabels"); !labels.empty()) {
    json::Edit(service, "spec.selector") = labels;
  }
  if (install.provider == CertificateProvider::kOpenShiftServiceCa) {
    json::Edit(service, "metadata.annotations")["service.beta.openshift.io/serving-cert-secret-name"] =
        names.certificate;
  }
  return service;
}

void AddCertManagerObjects(const Install& install, const ServingNames& names, Output& output) {
  constexpr std::string_view kApiVersion = "cert-manager.io/v1";
  constexpr size_t kMaxCommonNameBytes = 64;
  json::Value issuer = NewObject(kApiVersion, "Issuer", names.issuer, install.home);
  json::Edit(issuer, "spec.selfSigned");
  output.Add(std::move(issuer));

  const std::string host = fmt::format("{}.{}", names.service, install.home);
  json::Value certificate = NewObject(kApiVersion, "Certificate", names.certificate, install.home);
  json::Object& spec = json::Edit(certificate, "spec");
  spec = {{"secretName", names.certificate},
          {"dnsNames", json::ToArray({host, host + ".svc", host + ".svc.cluster.local"})},
          {"usages", json::ToArray({"server auth"})},
          {"issuerRef", json::Object{{"name", names.issuer}}},
          {"duration", "17520h0m0s"},
          {"renewBefore", "24h0m0s"}};
  if (host.size() <= kMaxCommonNameBytes) spec["commonName"] = host;
  output.Add(std::move(certificate));
}

}  // namespace

absl::Status UseConversionWebhook(const Install& install, const Webhook& webhook, json::Value& crd) {
  if (json::Flag(crd, "spec.preserveUnknownFields")) {
    return absl::FailedPreconditionError(fmt::format(
        "custom resource definition '{}' must have .spec.preserveUnknownFields set to false to let API "
        "Server call webhook to do the conversion",
        json::Text(crd, "metadata.name")));
  }
  json::Edit(crd, "spec.conversion") = {{"strategy", "Webhook"}};
  json::Edit(crd, "spec.conversion.webhook")["conversionReviewVersions"] =
      json::Items(*webhook.definition, "admissionReviewVersions");
  json::Object service = ServiceReference(install, webhook);
  service.emplace("path", "/");
  json::Edit(crd, "spec.conversion.webhook.clientConfig.service") = std::move(service);
  AskForCaBundle(install, webhook, crd);
  return absl::OkStatus();
}

absl::Status AddWebhookObjects(const Install& install, Output& output) {
  for (const std::string_view type : {kValidatingWebhook, kMutatingWebhook}) {
    for (const Webhook& webhook : install.webhooks) {
      if (webhook.type == type) output.Add(AdmissionConfiguration(install, webhook));
    }
  }
  std::map<std::string, std::string_view> deployments_by_service;
  for (const json::Value& entry : DeploymentEntries(install.bundle.csv())) {
    const std::string_view deployment = json::Text(entry, "name");
    ASSIGN_OR_RETURN(const auto targets, ServicePorts(install, deployment));
    if (targets.empty()) continue;
    const ServingNames names(deployment);
    if (const auto [other, is_new] = deployments_by_service.emplace(names.service, deployment); !is_new) {
      return absl::FailedPreconditionError(
          fmt::format("deployments '{}' and '{}' both need a webhook Service named '{}'", other->second,
                      deployment, names.service));
    }
    // It replaces a Service of the bundle's own, which would lack the ports and the certificate.
    output.Add(WebhookService(install, names, entry, targets), /*overriding=*/true);
  }
  if (install.provider == CertificateProvider::kCertManager) {
    for (const auto& [service, deployment] : deployments_by_service)
      AddCertManagerObjects(install, ServingNames(deployment), output);
  }
  return absl::OkStatus();
}

}  // namespace chandler::bundle
