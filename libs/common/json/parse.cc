#include <simdjson.h>

#include "libs/common/json/reader.h"

namespace chandler::json {

Value ToTree(const Element& element) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::OBJECT: {
      const simdjson::dom::object members = element.get_object().value_unsafe();
      Object object(members.size());
      for (const auto [key, value] : members) object.insert_or_assign(key, ToTree(value));
      return object;
    }
    case Type::ARRAY: {
      const simdjson::dom::array items = element.get_array().value_unsafe();
      Array array;
      array.reserve(items.size());
      for (const simdjson::dom::element item : items) array.push_back(ToTree(item));
      return array;
    }
    case Type::STRING:
      return boost::json::string(element.get_string().value_unsafe());
    case Type::INT64:
      return element.get_int64().value_unsafe();
    case Type::UINT64:
      return element.get_uint64().value_unsafe();
    case Type::DOUBLE:
      return element.get_double().value_unsafe();
    case Type::BOOL:
      return element.get_bool().value_unsafe();
    default:
      return nullptr;
  }
}

// simdjson does the reading because Boost.JSON 1.81 rounds decimals wrongly: 0.3 would not stay 0.3.
absl::StatusOr<Value> ParsePart(std::string_view text, std::string_view path) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::error_code error = parser.allocate(text.size(), kMaxDepth);
  if (error == simdjson::SUCCESS) error = parser.parse(text.data(), text.size()).get(root);
  if (error != simdjson::SUCCESS) {
    return absl::InvalidArgumentError(fmt::format("invalid JSON: {}", simdjson::error_message(error)));
  }
  if (path.empty()) return ToTree(root);
  for (const std::string_view key : Split(path, '.')) {
    if (root.at_key(key).get(root) != simdjson::SUCCESS) return Value();
  }
  return ToTree(root);
}

absl::StatusOr<Value> Parse(std::string_view text) { return ParsePart(text, {}); }

}  // namespace chandler::json
