#include "cli/cluster.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/why.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/rollout/names.h"

namespace chandler::cli {
namespace {

absl::Status RunWhy(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const auto client, ConnectToCluster(invocation));
  ASSIGN_OR_RETURN(const auto sets, ReadAll(*client, {rollout::kSetKind}));
  ASSIGN_OR_RETURN(const auto extensions,
                   ReadAll(*client, {controllers::kExtensionKind}, /*metadata_only=*/true));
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
          .options = WithClusterOptions({kPackage, kOutput}),
          .examples = {{"What an uninstall would have to wait for", "cert-manager"}},
          .run = RunWhy};
}

}  // namespace chandler::cli
