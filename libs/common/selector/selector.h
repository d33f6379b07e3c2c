#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/base/status.h"
#include "libs/common/base/text.h"

namespace boost::json {
class value;
}  // namespace boost::json

namespace chandler::selector {

// A Kubernetes label selector. Keys and values are checked as the API server checks them.
class Selector {
 public:
  // Selects everything.
  Selector() = default;

  // From `matchLabels` and `matchExpressions`. Null and {} select everything; a caller to whom an absent
  // selector means nothing must test for null. Any other field is an error.
  static absl::StatusOr<Selector> FromJson(const boost::json::value& value);

  // From text such as "app=db,tier in (a,b),!legacy". The empty text selects everything.
  static absl::StatusOr<Selector> Parse(std::string_view text);

  bool Matches(const TextMap& labels) const;

  bool SelectsEverything() const { return requirements_.empty(); }

  // Text that Parse and the API server accept. Order and repeats in the input make no difference to it.
  std::string ToText() const;

 private:
  enum class Operator { kIn, kNotIn, kExists, kDoesNotExist, kGreater, kLess };

  struct Requirement {
    std::string key;
    Operator op = Operator::kExists;
    std::vector<std::string> values;  // Sorted.

    bool Holds(const TextMap& labels) const;
    std::string ToText() const;
  };

  class Parser;

  absl::Status Add(Requirement requirement);
  absl::Status AddExpression(const boost::json::value& expression);

  std::vector<Requirement> requirements_;
};

}  // namespace chandler::selector
