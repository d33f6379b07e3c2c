#include "tests/cluster/olm_v0_install.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "libs/common/base/files.h"

namespace chandler::test {
namespace {

constexpr char kV0Finalizer[] = "operators.coreos.com/csv-cleanup";
constexpr char kV0Rbac[] = "rbac.authorization.k8s.io";

void MustSucceed(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

json::Value OwnedBy(const json::Value& owner, json::Value object, bool controller = false) {
  json::Edit(object, "metadata")["ownerReferences"].emplace_array().push_back(
      json::Object{{"apiVersion", json::At(owner, "apiVersion")},
                   {"kind", json::At(owner, "kind")},
                   {"name", json::At(owner, "metadata.name")},
                   {"uid", json::At(owner, "metadata.uid")},
                   {"controller", controller},
                   {"blockOwnerDeletion", false}});
  return object;
}

json::Value LabelledFor(const json::Value& csv, json::Value object) {
  json::Edit(object, "metadata.labels")
      .insert({{"olm.owner", json::At(csv, "metadata.name")},
               {"olm.owner.namespace", json::At(csv, "metadata.namespace")},
               {"olm.owner.kind", "ClusterServiceVersion"}});
  return object;
}

// A lost race or a lost object is for the next pass.
void SendAsV0(kube::Call call) {
  call.query["fieldManager"] = "olm";
  const absl::Status sent = Admin().Send(std::move(call)).status();
  if (!absl::IsAborted(sent) && !absl::IsNotFound(sent) && !absl::IsAlreadyExists(sent)) MustSucceed(sent);
}

}  // namespace

// In `yaml`, $P is the package, $C the CSV, $N the namespace, and $W the one that gets a copy of the CSV.
json::Value V0Install::Text(std::string_view yaml) const {
  return Yaml(absl::StrReplaceAll(
      ToAbsl(yaml), {{"$P", bundle_.package},
                     {"$C", bundle_.Name()},
                     {"$N", options_.ns},
                     {"$W", options_.watched.empty() ? "default" : options_.watched},
                     {"$RBAC", kV0Rbac},
                     {"$CA", absl::Base64Escape(ReadFile(ClusterEnv("CHANDLER_CA")).value())}}));
}

json::Value V0Install::Create(std::vector<kube::Ref>& list, const std::string& manager, json::Value object) {
  json::Edit(object, "metadata.labels")
      .insert({{"olm.managed", "true"},
               {fmt::format("operators.coreos.com/{}.{}", bundle_.package, options_.ns), ""}});
  kube::Call call = kube::Create(RefOf(object), json::Serialize(object));
  call.query["fieldManager"] = manager;
  const json::Value created = Admin().ReadJson(std::move(call)).value();
  if (const json::Value& status = json::At(object, "status"); !status.is_null())
    MustSucceed(Patch(RefOf(created), json::Serialize(json::Object{{"status", status}}), "status"));
  list.push_back(RefOf(created));
  return created;
}

std::string V0Install::CsvSpec() const {
  json::Value spec = Text(R"(
displayName: Sample
installModes: [{type: AllNamespaces, supported: true}]
install:
  spec:
    permissions: [{serviceAccountName: $P, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]}])");
  if (options_.with_webhooks) {
    Overlay(Text(R"(webhookdefinitions:
  - {type: ValidatingAdmissionWebhook, generateName: check.$P.example.com, deploymentName: $P, containerPort: 443,
     admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
     rules: [{apiGroups: [$P.example.com], apiVersions: [v1], operations: [CONNECT], resources: [widgets]}]}
  - {type: ConversionWebhook, generateName: convert.$P.example.com, deploymentName: $P, containerPort: 443,
     admissionReviewVersions: [v1], sideEffects: None, conversionCRDs: [widgets.$P.example.com]})"),
            spec);
  }
  Overlay(Text(options_.csv_spec), spec);
  return json::Serialize(spec);
}

SampleBundle V0Install::Bundle(const std::string& version) const {
  SampleBundle bundle = bundle_;
  bundle.version = version;
  bundle.container_image = "example.invalid/operator:" + version;
  const TempDir folder = TempDir::Create().value();
  WriteBundle(bundle, folder.path());
  json::Value spec = json::At(Yaml(ReadFile(folder.path() / "manifests/csv.yaml").value()), "spec");
  Overlay(Yaml(CsvSpec()), spec);
  return Customised(bundle, json::Serialize(spec));
}

V0Install::V0Install(SampleBundle bundle, Options options)
    : bundle_(std::move(bundle)), options_(std::move(options)) {
  const TempDir folder = TempDir::Create().value();
  WriteBundle(bundle_, folder.path());
  const auto manifest = [&](const char* file) {
    return Yaml(ReadFile(folder.path() / "manifests" / file).value());
  };

  json::Value group = Text(
      "{apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {name: group, namespace: $N}}");
  if (!options_.watched.empty())
    json::Edit(group, "spec")["targetNamespaces"] = json::ToArray({options_.watched});
  if (!options_.account.empty()) json::Edit(group, "spec")["serviceAccountName"] = options_.account;
  MustSucceed(ApplyObject(group));

  json::Value subscription = Text(R"(
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: $P-sub, namespace: $N}
spec: {name: $P, channel: stable, source: community, sourceNamespace: olm}
status: {installedCSV: $C, currentCSV: $C, state: AtLatestKnown, lastUpdated: "2030-01-01T00:00:00Z"})");
  Overlay(Text(options_.subscription), json::Edit(subscription)["spec"]);
  subscription = Create(generated_, "kubectl", subscription);
  Create(generated_, "catalog", OwnedBy(subscription, Text(R"(
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: install-$P, namespace: $N}
spec: {approval: Automatic, approved: true, clusterServiceVersionNames: [$C]}
status: {phase: Complete, catalogSources: []})")));

  json::Value csv = manifest("csv.yaml");
  Overlay(Yaml(CsvSpec()), json::Edit(csv)["spec"]);
  Overlay(Text(R"(
metadata:
  namespace: $N
  annotations:
    olm.operatorGroup: group
    olm.operatorNamespace: $N
    operatorframework.io/properties: '{"properties":[{"type":"olm.package","value":{"packageName":"$P"}}]}'
status: {phase: Succeeded, reason: InstallSucceeded})"),
          csv);
  json::Value copy = csv;
  Overlay(Text("{metadata: {namespace: $W, labels: {olm.copiedFrom: $N}}, status: {reason: Copied}}"), copy);
  json::Edit(csv, "metadata.annotations")["olm.targetNamespaces"] = options_.watched;
  json::Edit(csv, "metadata")["finalizers"] = json::ToArray({kV0Finalizer});
  csv = last_csv_ = Create(generated_, "catalog", csv);
  copy = Create(generated_, "olm", copy);

  Create(lasting_, "catalog",
         OwnedBy(csv, Text("{apiVersion: v1, kind: ServiceAccount, metadata: {name: $P, namespace: $N}}")));
  json::Value settings = manifest("extra-0.yaml");
  json::Edit(settings, "metadata")["namespace"] = options_.ns;
  Create(lasting_, "catalog", OwnedBy(csv, settings));
  CreateRbac(csv, copy);
  CreateCondition(csv);

  json::Value crd = manifest("crd.yaml");
  Overlay(Text("metadata: {annotations: {operatorframework.io/installed-alongside-5f2c: $N/$C}}"), crd);
  json::Value deployment = Text(
      "{apiVersion: apps/v1, kind: Deployment, metadata: {name: $P, namespace: $N, labels: "
      "{olm.deployment-spec-hash: 7d9f}}}");
  json::Edit(deployment)["spec"] =
      json::At(json::Items(csv, "spec.install.spec.deployments").front(), "spec");
  json::Edit(deployment, "spec")["revisionHistoryLimit"] = 1;
  json::Edit(deployment, "spec.template.metadata")["annotations"] = json::At(csv, "metadata.annotations");
  json::Object& pod = json::Edit(deployment, "spec.template.spec");
  pod["nodeSelector"] = json::At(subscription, "spec.config.nodeSelector");
  json::Array env = json::Items(subscription, "spec.config.env");
  env.push_back(Text("{name: OPERATOR_CONDITION_NAME, value: $C}"));
  json::Edit(pod["containers"].as_array().front())["env"] = env;
  if (options_.with_webhooks) CreateWebhooks(csv, crd, deployment);
  crd = Create(lasting_, "catalog", crd);
  Create(lasting_, "olm", OwnedBy(csv, LabelledFor(csv, deployment)));
  Create(lasting_, "olm", OwnedBy(crd, Text(R"(
apiVersion: $RBAC/v1
kind: ClusterRole
metadata: {name: widgets.$P.example.com-v1-view, labels: {$RBAC/aggregate-to-view: "true"}}
rules: [{apiGroups: [$P.example.com], resources: [widgets], verbs: [get]}])")));
  if (!AwaitCondition(RefOf(crd), "Established", "True")) throw std::runtime_error("the CRD is not served");
  const json::Value widget =
      Text("{apiVersion: $P.example.com/v1, kind: Widget, metadata: {name: mine, namespace: $N}}");
  if (!Eventually([&] { return IsOk(ApplyObject(widget)); }))
    throw std::runtime_error("no Widget can be made");
  lasting_.push_back(RefOf(widget));
}

void V0Install::CreateRbac(const json::Value& csv, const json::Value& copy) {
  // For the whole cluster if there is no `owner`.
  const auto grant = [&](const char* permissions, const json::Value* owner, const char* manager) {
    const std::string kind = owner == nullptr ? "ClusterRole" : "Role";
    const std::string name = fmt::format("$C-{}-4kQ9", permissions);
    json::Value role =
        Text(fmt::format("{{apiVersion: $RBAC/v1, kind: {}, metadata: {{name: {}}}}}", kind, name));
    if (owner != nullptr) json::Edit(role, "metadata")["namespace"] = json::At(*owner, "metadata.namespace");
    role = owner == nullptr ? LabelledFor(csv, role) : OwnedBy(*owner, LabelledFor(*owner, role));
    json::Value binding = role;
    json::Edit(role)["rules"] =
        json::At(json::Items(json::At(csv, "spec.install.spec"), permissions).front(), "rules");
    Overlay(Text(fmt::format("{{kind: {0}Binding, roleRef: {{apiGroup: $RBAC, kind: {0}, name: {1}}}, "
                             "subjects: [{{kind: ServiceAccount, name: $P, namespace: $N}}]}}",
                             kind, name)),
            binding);
    Create(generated_, manager, role);
    Create(generated_, manager, binding);
  };
  grant("clusterPermissions", nullptr, "catalog");
  grant("permissions", &csv, "catalog");
  grant("permissions", options_.watched.empty() ? nullptr : &copy, "olm");
}

void V0Install::CreateWebhooks(const json::Value& csv, json::Value& crd, json::Value& deployment) {
  const auto with_account = [&](std::string_view yaml) {
    return Text(fmt::format(
        "{{apiVersion: $RBAC/v1, subjects: [{{kind: ServiceAccount, name: $P, namespace: $N}}], {}}}", yaml));
  };
  Create(lasting_, "olm.install",
         OwnedBy(csv, Text(R"({apiVersion: v1, kind: Service, metadata: {name: $P-service, namespace: $N},
    spec: {selector: {app: $P}, ports: [{name: "443", port: 443, targetPort: 443}]}})")));
  Create(lasting_, "olm", OwnedBy(csv, Text(R"({apiVersion: v1, kind: Secret, type: kubernetes.io/tls,
    metadata: {name: $P-service-cert, namespace: $N, annotations: {olmcahash: 9c1e}},
    data: {tls.crt: $CA, tls.key: a2V5, olmCAKey: $CA}})")));
  Create(generated_, "olm",
         OwnedBy(csv,
                 Text(R"({apiVersion: $RBAC/v1, kind: Role, metadata: {name: $P-service-cert, namespace: $N},
    rules: [{apiGroups: [""], resources: [secrets], resourceNames: [$P-service-cert], verbs: [get]}]})")));
  Create(generated_, "olm",
         OwnedBy(csv, with_account(R"(kind: RoleBinding, metadata: {name: $P-service-cert, namespace: $N},
    roleRef: {apiGroup: $RBAC, kind: Role, name: $P-service-cert})")));
  Create(generated_, "olm.install", LabelledFor(csv, with_account(R"(kind: ClusterRoleBinding,
    metadata: {name: "$P-service-system:auth-delegator"},
    roleRef: {apiGroup: $RBAC, kind: ClusterRole, name: "system:auth-delegator"})")));
  Create(generated_, "olm.install",
         with_account(R"(kind: RoleBinding, metadata: {name: $P-service-auth-reader, namespace: kube-system},
    roleRef: {apiGroup: $RBAC, kind: Role, name: extension-apiserver-authentication-reader})"));
  Create(generated_, "olm", LabelledFor(csv, Text(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: check.$P.example.com-x7k2p, labels: {olm.webhook-description-generate-name: check.$P.example.com}}
webhooks:
  - {name: check.$P.example.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
     clientConfig: {caBundle: $CA, service: {namespace: $N, name: $P-service, port: 443}},
     rules: [{apiGroups: [$P.example.com], apiVersions: [v1], operations: [CONNECT], resources: [widgets]}]})")));
  Overlay(Text(R"(spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],
    clientConfig: {caBundle: $CA, service: {namespace: $N, name: $P-service, path: /, port: 443}}}}})"),
          crd);
  Overlay(Text(R"(
spec:
  template:
    metadata: {annotations: {olmcahash: 9c1e}}
    spec:
      volumes:
        - {name: apiservice-cert, secret: {secretName: $P-service-cert}}
        - {name: webhook-cert, secret: {secretName: $P-service-cert}})"),
          deployment);
  json::Edit(json::Edit(deployment, "spec.template.spec")["containers"].as_array().front())["volumeMounts"] =
      Text(
          "[{name: apiservice-cert, mountPath: /apiserver.local.config/certificates}, "
          "{name: webhook-cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]");
}

void V0Install::CreateCondition(const json::Value& csv) {
  std::vector<kube::Ref> adopted;
  Create(adopted, "olm",
         OwnedBy(csv, Text(R"({apiVersion: operators.coreos.com/v2, kind: OperatorCondition,
    metadata: {name: $C, namespace: $N}, spec: {serviceAccounts: [$P, $P], deployments: [$P]}})"),
                 /*controller=*/true));
  ReconcileCondition(csv);
}

void V0Install::ReconcileCondition(const json::Value& csv) {
  const json::Value condition = GetObject(Condition());
  if (condition.is_null()) return;
  if (!csv.is_null() && json::Items(condition, "metadata.ownerReferences").empty())
    SendAsV0(kube::Replace(Condition(), json::Serialize(OwnedBy(csv, condition, /*controller=*/true))));
  for (const char* rest : {"kind: Role, rules: [{apiGroups: [operators.coreos.com], resources: "
                           "[operatorconditions], resourceNames: [$C], "
                           "verbs: [get, update, patch]}]",
                           "kind: RoleBinding, roleRef: {apiGroup: $RBAC, kind: Role, name: $C}, subjects: "
                           "[{kind: ServiceAccount, name: $P}]"}) {
    const json::Value wanted =
        OwnedBy(condition,
                Text(fmt::format("{{apiVersion: $RBAC/v1, metadata: {{name: $C, namespace: $N, labels: "
                                 "{{olm.managed: 'true'}}}}, {}}}",
                                 rest)),
                /*controller=*/true);
    const json::Value live = GetObject(RefOf(wanted));
    if (json::Members(live, "metadata.labels").contains("olm.managed") &&
        !json::Items(live, "metadata.ownerReferences").empty())
      continue;
    SendAsV0((live.is_null() ? kube::Create : kube::Replace)(RefOf(wanted), json::Serialize(wanted)));
  }
}

void V0Install::Reconcile() {
  json::Value csv = GetObject(Csv());
  ReconcileCondition(csv);
  const kube::Ref deployment = {{"apps", "v1", "Deployment"}, options_.ns, bundle_.package};
  if (csv.is_null()) {
    if (!json::Items(last_csv_, "spec.webhookdefinitions").empty()) {
      SendAsV0(kube::MergePatch({kube::kCrdKind, "", fmt::format("widgets.{}.example.com", bundle_.package)},
                                R"({"spec": {"conversion": {"strategy": "None", "webhook": null}}})"));
    }
    MustSucceed(
        DeleteObject({Csv().gvk, options_.watched.empty() ? "default" : options_.watched, Csv().name}));
  } else if (!json::At(csv, "metadata.deletionTimestamp").is_null()) {
    std::vector<std::string> finalizers = json::Texts(csv, "metadata.finalizers");
    if (std::erase(finalizers, kV0Finalizer) > 0) {
      for (const kube::Gvk& gvk :
           {kube::Gvk{kV0Rbac, "v1", "ClusterRole"},
            {kV0Rbac, "v1", "ClusterRoleBinding"},
            {"admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration"}}) {
        for (const json::Value& object : ListObjects({gvk, "", "olm.owner=" + Csv().name}))
          MustSucceed(DeleteObject({gvk, "", RefOf(object).name}));
      }
      json::Edit(csv, "metadata")["finalizers"] = json::ToArray(finalizers);
      SendAsV0(kube::Replace(Csv(), json::Serialize(csv)));
    }
  } else if (json::Text(csv, "status.reason") != "InstallComponentFailedNoRetry") {
    // It installs the Deployment again, with the config of whatever Subscription there is.
    json::Value patch = OwnedBy(csv, LabelledFor(csv, nullptr));
    json::Edit(patch, "spec.template.spec")["nodeSelector"] =
        json::At(GetObject(Subscription()), "spec.config.nodeSelector");
    SendAsV0(kube::MergePatch(deployment, json::Serialize(patch)));
  }
  last_csv_ = std::move(csv);
}

kube::Ref V0Install::Csv() const {
  return {{"operators.coreos.com", "v1alpha1", "ClusterServiceVersion"}, options_.ns, bundle_.Name()};
}

kube::Ref V0Install::Subscription() const {
  return {{"operators.coreos.com", "v1alpha1", "Subscription"}, options_.ns, bundle_.package + "-sub"};
}

kube::Ref V0Install::Condition() const {
  return {{"operators.coreos.com", "v2", "OperatorCondition"}, options_.ns, bundle_.Name()};
}

bool V0Install::HasItsRights() const {
  return std::ranges::all_of(
      std::array{"group: $P.example.com, resource: widgets", "resource: configmaps, namespace: $N",
                 "resource: configmaps, namespace: $W"},
      [&](const char* attributes) {
        const json::Value review =
            Text(fmt::format("{{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, spec: "
                             "{{user: 'system:serviceaccount:$N:$P', "
                             "resourceAttributes: {{verb: get, {}}}}}}}",
                             attributes));
        return json::Flag(Admin().ReadJson(kube::Create(RefOf(review), json::Serialize(review))).value(),
                          "status.allowed");
      });
}

}  // namespace chandler::test
