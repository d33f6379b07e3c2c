#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include <absl/strings/match.h>
#include <simdjson.h>

#include "libs/common/json/reader.h"

// Typed reading of a blob. Not for use outside this folder.
namespace chandler::catalog {

// OLM matches keys whatever their case.
inline bool IsSameKey(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         (a == b || ((a[0] | 0x20) == (b[0] | 0x20) && absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b))));
}

// Such as "a list".
std::string_view TypeName(const json::Element& value);

struct Field {
  std::string_view name;  // For messages.
  std::optional<json::Element> value;
};

// Reads fields by type. One that is absent or null reads as empty. So does one of another type, and the
// first of those becomes the problem.
class Shape {
 public:
  template <size_t N>
  std::array<Field, N> Fields(const Field& object, const std::string_view (&names)[N]) {
    std::array<Field, N> fields;
    for (size_t i = 0; i < N; ++i) fields[i].name = names[i];
    if (!Is(object, simdjson::dom::element_type::OBJECT, "an object")) return fields;
    const simdjson::dom::object members = object.value->get_object().value_unsafe();
    for (const auto member : members) {
      for (Field& field : fields) {
        if (IsSameKey(member.key, field.name)) {
          field.value = member.value;
          break;
        }
      }
    }
    return fields;
  }

  template <typename Visitor>
  void ForEach(const Field& list, std::string_view item_name, Visitor visit) {
    if (!Is(list, simdjson::dom::element_type::ARRAY, "a list")) return;
    const simdjson::dom::array items = list.value->get_array().value_unsafe();
    for (const json::Element item : items) visit(Field{item_name, item});
  }

  std::string_view Text(const Field& field) {
    if (!Is(field, simdjson::dom::element_type::STRING, "a string")) return {};
    return field.value->get_string().value_unsafe();
  }

  void CheckBase64(const Field& field);

  // Empty if all was well.
  const std::string& problem() const { return problem_; }

 private:
  bool Is(const Field& field, simdjson::dom::element_type type, std::string_view wanted) {
    if (!field.value) return false;
    if (field.value->type() == type) return true;
    if (!field.value->is_null()) Complain(field, wanted);
    return false;
  }

  void Complain(const Field& field, std::string_view wanted);

  std::string problem_;
};

}  // namespace chandler::catalog
