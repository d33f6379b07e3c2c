#include <algorithm>

#include "libs/common/json/json.h"
#include "libs/common/selector/selector.h"

namespace chandler::selector {
namespace {

using Kind = boost::json::kind;

// A misspelt field would otherwise widen the selection without a word. Null counts as absent.
absl::Status CheckFields(const json::Value& value,
                         std::initializer_list<std::pair<std::string_view, Kind>> fields) {
  if (!value.is_null() && !value.is_object()) return absl::InvalidArgumentError("must be an object");
  for (const auto& member : json::Members(value)) {
    const std::string_view key = member.key();
    const auto* field = std::ranges::find(fields, key, [](const auto& known) { return known.first; });
    if (field == fields.end()) return absl::InvalidArgumentError(fmt::format("unknown field {}", Quote(key)));
    if (!member.value().is_null() && member.value().kind() != field->second) {
      return absl::InvalidArgumentError(
          fmt::format("{} must be of type {}", key, std::string_view(to_string(field->second))));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Selector::AddExpression(const json::Value& expression) {
  RETURN_IF_ERROR(
      CheckFields(expression, {{"key", Kind::string}, {"operator", Kind::string}, {"values", Kind::array}}));
  if (!std::ranges::all_of(json::Items(expression, "values"), &json::Value::is_string)) {
    return absl::InvalidArgumentError("values must be strings");
  }
  const std::string_view name = json::Text(expression, "operator");
  Requirement requirement{.key = std::string(json::Text(expression, "key")),
                          .values = json::Texts(expression, "values")};
  if (name == "In" || name == "NotIn") {
    if (requirement.values.empty()) return absl::InvalidArgumentError(fmt::format("{} needs values", name));
    requirement.op = name == "In" ? Operator::kIn : Operator::kNotIn;
  } else if (name == "Exists" || name == "DoesNotExist") {
    if (!requirement.values.empty())
      return absl::InvalidArgumentError(fmt::format("{} takes no values", name));
    requirement.op = name == "Exists" ? Operator::kExists : Operator::kDoesNotExist;
  } else {
    return absl::InvalidArgumentError(fmt::format(
        "{} is not a valid label selector operator: use In, NotIn, Exists or DoesNotExist", Quote(name)));
  }
  return Add(std::move(requirement));
}

absl::StatusOr<Selector> Selector::FromJson(const json::Value& value) {
  RETURN_IF_ERROR(CheckFields(value, {{"matchLabels", Kind::object}, {"matchExpressions", Kind::array}}));
  Selector selector;
  for (const auto& label : json::Members(value, "matchLabels")) {
    std::string key(label.key());
    if (!label.value().is_string()) {
      return absl::InvalidArgumentError(
          fmt::format("matchLabels: the value of {} must be a string", Quote(key)));
    }
    RETURN_IF_ERROR(
        Prefixed("matchLabels",
                 selector.Add({std::move(key), Operator::kIn, {std::string(json::Text(label.value()))}})));
  }
  const json::Array& expressions = json::Items(value, "matchExpressions");
  for (size_t i = 0; i < expressions.size(); ++i) {
    RETURN_IF_ERROR(Prefixed(fmt::format("matchExpressions[{}]", i), selector.AddExpression(expressions[i])));
  }
  return selector;
}

}  // namespace chandler::selector
