#pragma once

#include "cli/cluster.h"
#include "libs/common/conditions/condition.h"

// Reads ClusterExtensions.
namespace chandler::cli {

inline constexpr char kApprovalMode[] = "chandler.dev/approval";
inline constexpr char kApproved[] = "chandler.dev/approved-version";
inline constexpr char kRollbackTo[] = "chandler.dev/rollback-to";
inline constexpr char kOfferAwaitsApproval[] = "AwaitingApproval";
inline constexpr char kOfferRolledBack[] = "RolledBack";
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
  Offer offer() const;

  // "" or null if there is none.
  std::string_view Annotation(std::string_view key) const { return AnnotationOn(object_, key); }
  const conditions::Condition* Condition(std::string_view type) const {
    return conditions::Find(conditions_, type);
  }

  static std::string_view AnnotationOn(const json::Value& object, std::string_view key);

 private:
  const json::Value& object_;
  conditions::Conditions conditions_;
};

// NotFound if there is none of that name.
absl::StatusOr<json::Value> ReadExtension(kube::Client& client, const std::string& name);

}  // namespace chandler::cli
