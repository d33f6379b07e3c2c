#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "libs/common/conditions/condition.h"
#include "libs/common/json/json.h"
#include "libs/common/kube/names.h"

namespace chandler::aggregate {

inline const kube::Gvk kClusterOperatorKind = {"config.openshift.io", "v1", "ClusterOperator"};

struct Version {
  std::string name;
  std::string version;

  bool operator==(const Version&) const = default;
};

// Something to collect when diagnosing. The fields are in the order in which entries are sorted.
struct RelatedObject {
  std::string ns;
  std::string group;
  std::string resource;
  std::string name;  // Empty means every object of the resource.

  auto operator<=>(const RelatedObject&) const = default;
};

// The name of the version that stands for the whole ClusterOperator.
inline constexpr std::string_view kOperatorVersion = "operator";

// A ClusterOperator's status, or the part of it that one writer owns.
struct Stored {
  conditions::Conditions conditions;
  std::vector<Version> versions;
  std::vector<RelatedObject> related_objects;

  // That reporter's condition of a top-level `type`, or null.
  const conditions::Condition* Find(std::string_view reporter, std::string_view type) const;

  // Empty if there is none.
  std::string_view OperatorVersion() const;

  // Whether writing `part` would change nothing.
  bool Holds(const Stored& part) const;

  // `condition` as it should be written: with the stored time while its status stays, and `now` otherwise.
  conditions::Condition Stamped(conditions::Condition condition, absl::Time now) const;
};

RelatedObject RelatedObjectFromJson(const json::Value& entry);
Stored StoredFromJson(const json::Value& status);
json::Object ToJson(const Stored& stored);

}  // namespace chandler::aggregate
