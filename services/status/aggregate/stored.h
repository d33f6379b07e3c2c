#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/conditions/condition.h"
#include "libs/common/json/json.h"

namespace chandler::aggregate {

struct Version {
  std::string name;
  std::string version;

  bool operator==(const Version&) const = default;
};

// The name of the version that stands for the whole ClusterOperator.
inline constexpr std::string_view kOperatorVersion = "operator";

// A ClusterOperator's status, or the part of it that one writer owns.
struct Stored {
  conditions::Conditions conditions;
  std::vector<Version> versions;

  // That reporter's condition of a top-level `type`, or null.
  const conditions::Condition* Find(std::string_view reporter, std::string_view type) const;

  // Empty if there is none.
  std::string_view OperatorVersion() const;

  // Whether writing `part` would change nothing.
  bool Holds(const Stored& part) const;

  // `condition` as it should be written: with the stored time while its status stays, and `now` otherwise.
  conditions::Condition Stamped(conditions::Condition condition, absl::Time now) const;
};

Stored StoredFromJson(const json::Value& status);
json::Object ToJson(const Stored& stored);

}  // namespace chandler::aggregate
