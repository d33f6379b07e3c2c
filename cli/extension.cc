#include "cli/extension.h"

#include "services/resolver/controllers/kinds.h"

namespace chandler::cli {

bool ExtensionView::is_manual() const {
  const std::string_view mode = Annotation(controllers::kApprovalAnnotation);
  return !mode.empty() && mode != controllers::kAutomaticApproval;
}

Offer ExtensionView::offer() const {
  const conditions::Condition* found = Condition(controllers::kUpgradeAvailable);
  if (found == nullptr || found->status != conditions::Truth::kTrue) return {};
  return {std::string(Split(found->message, ' ').front()), found->reason};
}

std::string_view ExtensionView::deprecation() const {
  const conditions::Condition* found = Condition("Deprecated");
  if (found == nullptr || found->status != conditions::Truth::kTrue) return {};
  return found->message;
}

absl::Status ExplainMissingApi(const absl::Status& status) {
  if (!absl::IsUnimplemented(status)) return status;
  return absl::UnimplementedError(
      "the cluster does not serve ClusterExtensions; is Chandler installed there?");
}

absl::StatusOr<json::Value> ReadExtension(kube::Client& client, const std::string& name) {
  absl::StatusOr<json::Value> object = client.ReadJson(kube::Get({controllers::kExtensionKind, "", name}));
  if (absl::IsNotFound(object.status())) return absl::NotFoundError("there is no extension " + Quote(name));
  RETURN_IF_ERROR(ExplainMissingApi(object.status()));
  return object;
}

}  // namespace chandler::cli
