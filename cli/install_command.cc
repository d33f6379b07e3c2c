#include <ostream>

#include "cli/extension.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/request.h"
#include "cli/settle.h"
#include "cli/terminal.h"
#include "libs/common/base/dns_names.h"
#include "services/resolver/controllers/kinds.h"

namespace chandler::cli {
namespace {

const Option kInstallNamespace = {.name = "--namespace",
                                  .value = "NAME",
                                  .help = "Where the operator runs",
                                  .letter = 'n',
                                  .required = true};
const Option kCreateNamespace = {.name = "--create-namespace", .help = "Create it if it is missing"};
const Option kInstallName = {
    .name = "--name", .value = "NAME", .help = "The extension's name; default: PACKAGE"};
const Option kInstallAccount = {.name = "--service-account",
                                .value = "NAME",
                                .help = "Install with the rights of this account in the namespace"};

// The API server checks these too, but a manifest for Git never meets it here.
absl::Status CheckInstallNames(const Invocation& invocation) {
  for (const Option& option : {kPackage, kInstallNamespace, kInstallName, kInstallAccount, kChannel}) {
    for (const std::string& value : invocation.All(option)) {
      const bool is_label = option.name == kInstallNamespace.name;
      if (is_label ? IsDnsLabel(value) : IsDnsSubdomain(value)) continue;
      return absl::InvalidArgumentError(
          fmt::format("{} {} is not a valid name; use lower-case letters, digits and hyphens, at most {}",
                      option.name, Quote(value), is_label ? kMaxDnsLabelBytes : 253));
    }
  }
  if (invocation.Get(invocation.Has(kInstallName) ? kInstallName : kPackage).size() <= kube::kMaxLabelValue)
    return absl::OkStatus();
  return absl::InvalidArgumentError("an extension's name has at most 63 characters; give a shorter --name");
}

// Gives `extension` what the options say of the fields that never change.
void SetIdentity(const Invocation& invocation, json::Value& extension) {
  json::Edit(extension, "spec")["namespace"] = invocation.Get(kInstallNamespace);
  if (invocation.Has(kInstallAccount))
    json::Edit(extension, "spec.serviceAccount")["name"] = invocation.Get(kInstallAccount);
  json::Edit(extension, "spec.source")["sourceType"] = "Catalog";
  json::Edit(extension, "spec.source.catalog")["packageName"] = invocation.Get(kPackage);
}

json::Value Stub(const kube::Ref& ref) {
  json::Value object = json::Object{{"apiVersion", ref.gvk.ApiVersion()}, {"kind", ref.gvk.kind}};
  json::Edit(object, "metadata")["name"] = ref.name;
  return object;
}

absl::Status PrintInstallPlan(const Invocation& invocation, const kube::Ref& ns,
                              const json::Value& manifest) {
  const Stream& out = invocation.session.out;
  const std::string format = invocation.Get(kOutput);
  if (!invocation.Has(kCreateNamespace)) return PrintData(manifest, format == "json" ? "json" : "yaml", out);
  if (format == "json") return PrintList({Stub(ns), manifest}, format, out);
  RETURN_IF_ERROR(PrintData(Stub(ns), "yaml", out));
  out.text << "---\n";
  return PrintData(manifest, "yaml", out);
}

// Whoever may not read the namespace learns of its absence from the extension's status.
absl::Status EnsureNamespace(const Invocation& invocation, kube::Client& client, const kube::Ref& ns) {
  absl::Status found = client.Send(kube::GetMetadata(ns)).status();
  if (found.ok()) return found;
  if (invocation.Has(kCreateNamespace)) {
    const absl::Status created = client.Send(kube::Create(ns, json::Serialize(Stub(ns)))).status();
    return absl::IsAlreadyExists(created) ? absl::OkStatus() : created;
  }
  if (!absl::IsNotFound(found)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("there is no namespace {}; create it, or add {}", Quote(ns.name), kCreateNamespace.name));
}

absl::Status RunInstall(const Invocation& invocation) {
  RETURN_IF_ERROR(CheckInstallNames(invocation));
  RETURN_IF_ERROR(CheckWaitOptions(invocation));
  ASSIGN_OR_RETURN(const Amendment amend, AmendmentOfOptions(invocation));
  const auto requested = [&](json::Value extension) -> absl::StatusOr<json::Value> {
    SetIdentity(invocation, extension);
    RETURN_IF_ERROR(amend(extension));
    return ManifestOf(extension);
  };
  const kube::Ref ref = {controllers::kExtensionKind, "",
                         invocation.Get(invocation.Has(kInstallName) ? kInstallName : kPackage)};
  const kube::Ref ns = {{"", "v1", "Namespace"}, "", invocation.Get(kInstallNamespace)};
  ASSIGN_OR_RETURN(const json::Value manifest, requested(Stub(ref)));
  if (invocation.Has(kDryRun)) return PrintInstallPlan(invocation, ns, manifest);

  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  // A request that the server refuses must leave no namespace behind.
  const kube::Call create = kube::Create(ref, json::Serialize(manifest));
  kube::Call trial = create;
  trial.query["dryRun"] = "All";
  const absl::Status tried = ExplainMissingApi(client->Send(std::move(trial)).status());
  json::Value written;
  if (absl::IsAlreadyExists(tried)) {
    ASSIGN_OR_RETURN(written, ReadExtension(*client, ref.name));
    if (ExtensionView(written).is_leaving())
      return absl::FailedPreconditionError(ref.name + " is still being uninstalled");
    ASSIGN_OR_RETURN(const json::Value wanted, requested(written));
    if (wanted != ManifestOf(written)) {
      return absl::FailedPreconditionError(
          fmt::format("the extension {0} exists with other settings; change it with '{1} upgrade {0}'",
                      ref.name, invocation.session.program));
    }
  } else {
    RETURN_IF_ERROR(tried);
  }
  RETURN_IF_ERROR(EnsureNamespace(invocation, *client, ns));
  if (written.is_null()) {
    ASSIGN_OR_RETURN(written, client->ReadJson(create));
  }
  return Conclude(invocation, *client, written);
}

}  // namespace

Command InstallCommand() {
  return {
      .name = "install",
      .summary = "Install an operator",
      .details =
          "It creates a ClusterExtension and waits until the operator is ready. Running it again with the\n"
          "same options only waits. --dry-run prints the manifest, and needs no cluster.",
      .options = WithChangeOptions(
          WithRequestOptions({kPackage, kInstallNamespace, kCreateNamespace, kInstallName, kInstallAccount})),
      .examples = {{"The newest version, kept up to date", "etcd -n etcd --create-namespace"},
                   {"Upgrades within 1.x, each after approval",
                    "etcd -n etcd --version 1.x --approval manual"},
                   {"A manifest for Git", "etcd -n etcd --dry-run -o yaml > etcd.yaml"}},
      .run = RunInstall};
}

}  // namespace chandler::cli
