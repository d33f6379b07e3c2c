#include <algorithm>
#include <array>
#include <iterator>

#include <absl/container/inlined_vector.h>
#include <simdjson.h>

#include "libs/common/json/reader.h"

namespace chandler::json {
namespace {

constexpr size_t kBlockBytes = 16;

// Whether a character that some style escapes can start with this byte. It has no branch, so that the
// compiler can test a block of bytes at once.
constexpr uint8_t MayNeedEscape(uint8_t byte) {
  uint8_t may = static_cast<uint8_t>(byte < 0x20);
  for (const char start : {'"', '\\', '<', '>', '&', '\x7f', '\xc2', '\xe2', '\xef'})
    may |= static_cast<uint8_t>(byte == static_cast<uint8_t>(start));
  return may;
}

constexpr std::array<uint8_t, 256> kMayNeedEscape = [] {
  std::array<uint8_t, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) table[byte] = MayNeedEscape(byte);
  return table;
}();

// The place of the first such byte from `at` on, or the size of `text`.
size_t SkipPlain(std::string_view text, size_t at) {
  for (; at + kBlockBytes <= text.size(); at += kBlockBytes) {
    uint8_t any = 0;
    for (size_t i = 0; i < kBlockBytes; ++i) any |= MayNeedEscape(text[at + i]);
    if (any != 0) break;
  }
  while (at < text.size() && kMayNeedEscape[static_cast<uint8_t>(text[at])] == 0) ++at;
  return at;
}

struct Escaped {
  unsigned code_point = 0;
  size_t bytes = 0;  // 0 if the character stays as it is.
};

Escaped EscapeAtStart(std::string_view text, Escapes escapes) {
  const auto byte = [&](size_t i) -> unsigned {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  const unsigned first = byte(0);
  if (first < 0x20 || first == '"' || first == '\\') return {first, 1};
  if (escapes == Escapes::kRequired) return {};
  if (first == 0xE2 && byte(1) == 0x80 && (byte(2) | 1) == 0xA9) return {0x2028 | (byte(2) & 1), 3};
  if (escapes == Escapes::kHtml) return {first, first == '<' || first == '>' || first == '&' ? 1U : 0U};
  if (first == 0x7F) return {first, 1};
  if (first == 0xC2 && byte(1) >= 0x80 && byte(1) <= 0x9F) return {byte(1), 2};
  if (first == 0xEF && byte(1) == 0xBF && (byte(2) | 1) == 0xBF) return {0xFFFE | (byte(2) & 1), 3};
  return {};
}

void AppendEscape(unsigned code_point, std::string& out) {
  constexpr std::string_view kPlain = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  const size_t index =
      code_point < 0x80 ? kPlain.find(static_cast<char>(code_point)) : std::string_view::npos;
  if (index == std::string_view::npos) {
    fmt::format_to(std::back_inserter(out), "\\u{:04x}", code_point);
  } else {
    out += '\\';
    out += kLetters[index];
  }
}

void AppendValue(const Value& value, Style style, std::string& out);

void AppendObject(const Object& object, Style style, std::string& out) {
  absl::InlinedVector<const boost::json::key_value_pair*, 16> members;
  for (const auto& member : object) members.push_back(&member);
  if (style.sort_keys)
    std::ranges::sort(members, {}, [](const auto* m) { return std::string_view(m->key()); });
  out += '{';
  for (const auto* member : members) {
    if (member != members.front()) out += ',';
    AppendString(member->key(), style.escapes, out);
    out += ':';
    AppendValue(member->value(), style, out);
  }
  out += '}';
}

void AppendValue(const Value& value, Style style, std::string& out) {
  const auto to = std::back_inserter(out);
  switch (value.kind()) {
    case boost::json::kind::object:
      return AppendObject(value.get_object(), style, out);
    case boost::json::kind::array:
      out += '[';
      for (const Value& item : value.get_array()) {
        if (&item != value.get_array().begin()) out += ',';
        AppendValue(item, style, out);
      }
      out += ']';
      return;
    case boost::json::kind::string:
      return AppendString(value.get_string(), style.escapes, out);
    case boost::json::kind::int64:
      fmt::format_to(to, "{}", value.get_int64());
      return;
    case boost::json::kind::uint64:
      fmt::format_to(to, "{}", value.get_uint64());
      return;
    case boost::json::kind::double_:
      fmt::format_to(to, "{}", value.get_double());
      return;
    case boost::json::kind::bool_:
      out += value.get_bool() ? "true" : "false";
      return;
    case boost::json::kind::null:
      out += "null";
  }
}

void AppendSortedMembers(simdjson::dom::object object, std::string& out) {
  struct Member {
    std::string_view key;
    size_t position;
    Element value;
  };
  absl::InlinedVector<Member, 8> members;
  for (const auto [key, value] : object) members.push_back({key, members.size(), value});
  std::ranges::sort(members, {}, [](const Member& m) { return std::pair(m.key, m.position); });
  out += '{';
  for (size_t i = 0; i < members.size(); ++i) {
    const bool is_last = i + 1 == members.size();
    if (!is_last && members[i + 1].key == members[i].key) continue;
    AppendString(members[i].key, Escapes::kRequired, out);
    out += ':';
    AppendSorted(members[i].value, out);
    if (!is_last) out += ',';
  }
  out += '}';
}

}  // namespace

void AppendSorted(const Element& element, std::string& out) {
  if (element.is_string()) return AppendString(element.get_string().value_unsafe(), Escapes::kRequired, out);
  if (element.is_object()) return AppendSortedMembers(element.get_object().value_unsafe(), out);
  if (!element.is_array()) return AppendValue(ToTree(element), {}, out);
  const simdjson::dom::array items = element.get_array().value_unsafe();
  out += '[';
  for (const Element item : items) {
    AppendSorted(item, out);
    out += ',';
  }
  if (out.back() == ',') out.pop_back();
  out += ']';
}

void AppendString(std::string_view text, Escapes escapes, std::string& out) {
  out += '"';
  size_t copied = 0;
  for (size_t i = SkipPlain(text, 0); i < text.size(); i = SkipPlain(text, i + 1)) {
    const Escaped escaped = EscapeAtStart(text.substr(i), escapes);
    if (escaped.bytes == 0) continue;
    out.append(text, copied, i - copied);
    AppendEscape(escaped.code_point, out);
    copied = i + escaped.bytes;
    i = copied - 1;
  }
  out.append(text, copied);
  out += '"';
}

std::string Serialize(const Value& value, Style style) {
  std::string out;
  AppendValue(value, style, out);
  return out;
}

}  // namespace chandler::json
