#include "services/resolver/catalog/fields.h"

#include <absl/strings/escaping.h>

namespace chandler::catalog {
namespace {

// Embedded manifests can be most of a catalog, so the common form is recognised without decoding it.
bool IsPlainBase64(std::string_view text) {
  if (text.size() % 4 != 0) return false;
  text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
  uint8_t valid = 1;
  for (const char c : text) {
    valid &= static_cast<uint8_t>(static_cast<uint8_t>((c | 0x20) - 'a') < 26) |
             static_cast<uint8_t>(static_cast<uint8_t>(c - '/') <= 10) | static_cast<uint8_t>(c == '+');
  }
  return valid != 0;
}

}  // namespace

std::string_view TypeName(const json::Element& value) {
  if (value.is_object()) return "an object";
  if (value.is_array()) return "a list";
  if (value.is_string()) return "a string";
  if (value.is_bool()) return "a boolean";
  return value.is_null() ? "null" : "a number";
}

void Shape::CheckBase64(const Field& field) {
  const std::string_view text = Text(field);
  if (std::string bytes;
      problem_.empty() && !IsPlainBase64(text) && !absl::Base64Unescape(ToAbsl(text), &bytes)) {
    problem_ = fmt::format("{} is not base64", field.name);
  }
}

void Shape::Complain(const Field& field, std::string_view wanted) {
  if (problem_.empty()) {
    problem_ = fmt::format("{} must be {}, not {}", field.name, wanted, TypeName(*field.value));
  }
}

}  // namespace chandler::catalog
