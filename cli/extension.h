#pragma once

#include "cli/cluster.h"
#include "libs/common/conditions/condition.h"
#include "services/resolver/controllers/steering.h"

// Reads ClusterExtensions.
namespace chandler::cli {

inline const Option kExtensionName = {.name = "NAME", .help = "The ClusterExtension", .required = true};

// How Progressing's message starts when a rollback is refused. The version and a colon follow.
inline constexpr std::string_view kRefusedRollback = "cannot roll back to ";

// A newer version that is not being applied, and why. Both are empty if there is none.
struct Offer {
  std::string version;
  std::string reason;
};

// `object` must outlive it.
class ExtensionView {
 public:
  explicit ExtensionView(const json::Value& object)
      : object_(object), conditions_(conditions::FromJson(json::Items(object, "status.conditions"))) {}

  std::string_view name() const { return json::Text(object_, "metadata.name"); }
  std::string_view package() const { return json::Text(object_, "spec.source.catalog.packageName"); }
  std::string_view version() const { return json::Text(object_, "status.install.bundle.version"); }
  bool is_manual() const;
  bool is_leaving() const { return kube::IsBeingDeleted(object_); }
  Offer offer() const;
  std::string_view deprecation() const;  // The catalog's message, or "".

  // "" or null if there is none.
  std::string_view Annotation(std::string_view key) const { return kube::AnnotationOf(object_, key); }
  const conditions::Condition* Condition(std::string_view type) const {
    return conditions::Find(conditions_, type);
  }

 private:
  const json::Value& object_;
  conditions::Conditions conditions_;
};

// Rewords the error for a kind that the cluster does not serve.
absl::Status ExplainMissingApi(const absl::Status& status);

// NotFound if there is none of that name.
absl::StatusOr<json::Value> ReadExtension(kube::Client& client, const std::string& name);

}  // namespace chandler::cli
