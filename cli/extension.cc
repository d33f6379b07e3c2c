#include "cli/extension.h"

#include "services/resolver/controllers/kinds.h"

namespace chandler::cli {

std::string_view ExtensionView::AnnotationOn(const json::Value& object, std::string_view key) {
  const json::Value* value = json::Members(object, "metadata.annotations").if_contains(key);
  return value == nullptr ? "" : json::Text(*value);
}

bool ExtensionView::is_manual() const { return Annotation(kApprovalMode) == "Manual"; }

Offer ExtensionView::offer() const {
  const conditions::Condition* found = Condition("UpgradeAvailable");
  if (found == nullptr || found->status != conditions::Truth::kTrue) return {};
  return {std::string(Split(found->message, ' ').front()), found->reason};
}

absl::StatusOr<json::Value> ReadExtension(kube::Client& client, const std::string& name) {
  absl::StatusOr<json::Value> object =
      SendForObject(client, kube::Get({controllers::kExtensionKind, "", name}));
  if (absl::IsNotFound(object.status())) return absl::NotFoundError("there is no extension " + Quote(name));
  return object;
}

}  // namespace chandler::cli
