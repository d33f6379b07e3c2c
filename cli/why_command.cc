#include "cli/kubeconfig.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/why.h"
#include "libs/common/kube/list_watch.h"
#include "services/resolver/rollout/names.h"

namespace chandler::cli {
namespace {

absl::StatusOr<std::vector<json::Value>> ListObjects(kube::Client& client, const kube::Gvk& kind,
                                                     bool metadata_only) {
  std::vector<json::Value> objects;
  const auto listed =
      kube::ListAll(client, {kind}, metadata_only, [&](std::string_view text) -> absl::Status {
        ASSIGN_OR_RETURN(objects.emplace_back(), json::Parse(text));
        return absl::OkStatus();
      });
  if (listed.ok()) return objects;
  return absl::UnavailableError(fmt::format("cannot read {}s: {}", kind.kind, listed.status()));
}

absl::Status RunWhy(const Invocation& invocation) {
  absl::StatusOr<kube::Config> config =
      kube::LoadConfig(invocation.Get(kKubeconfig), invocation.Get(kContext));
  RETURN_IF_ERROR(BadInput(config.status()));
  kube::Client client(*std::move(config));
  ASSIGN_OR_RETURN(const auto sets, ListObjects(client, rollout::kSetKind, false));
  ASSIGN_OR_RETURN(const auto extensions,
                   ListObjects(client, {"olm.operatorframework.io", "v1", "ClusterExtension"}, true));
  return PrintWhy(invocation.Get(kPackage), sets, extensions, invocation.Get(kOutput),
                  invocation.session.out);
}

}  // namespace

Command WhyCommand() {
  return {.name = "why",
          .summary = "Say why a package is in a cluster, and what needs it",
          .details =
              "It lists ClusterObjectSets and ClusterExtensions with your own rights. If the package is\n"
              "neither installed nor rolling out, it exits with 1.",
          .options = {kPackage, kKubeconfig, kContext, kOutput},
          .examples = {{"What an uninstall would have to wait for", "cert-manager"}},
          .run = RunWhy};
}

}  // namespace chandler::cli
