#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "libs/common/json/yaml.h"

namespace chandler::json {
namespace {

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

std::string_view WithoutSign(std::string_view text) {
  return text.starts_with('-') || text.starts_with('+') ? text.substr(1) : text;
}

// The JSON literal that `text` spells, or "".
std::string_view Literal(std::string_view text) {
  if (text.size() > 5) return {};
  if (IsAnyOf(text, {"", "~", "null", "Null", "NULL"})) return "null";
  if (IsAnyOf(text, {"true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"})) return "true";
  if (IsAnyOf(text, {"false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF"})) {
    return "false";
  }
  return {};
}

bool AppendInteger(std::string_view text, std::string& out) {
  std::string_view digits = WithoutSign(text);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const char mark = absl::ascii_tolower(digits[1]);
    base = mark == 'x' ? 16 : mark == 'b' ? 2 : 8;
    digits.remove_prefix(base != 8 || mark == 'o' ? 2 : 1);
  }
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, base);
  if (error != std::errc() || end != digits.end()) return false;
  const bool negative = text.starts_with('-') && magnitude != 0;
  if (negative && magnitude > uint64_t{1} << 63) return false;
  fmt::format_to(std::back_inserter(out), "{}{}", negative ? "-" : "", magnitude);
  return true;
}

// One too large for a double stays text, which saves commit hashes such as 12e4567.
bool AppendFloat(std::string_view text, std::string& out) {
  double value = 0;
  if (text.find_first_not_of("0123456789.eE+-") != std::string_view::npos ||
      !absl::SimpleAtod(ToAbsl(text), &value) || !std::isfinite(value)) {
    return false;
  }
  fmt::format_to(std::back_inserter(out), "{}", value);
  return true;
}

bool AppendNumber(std::string_view text, std::string& out) {
  if (!absl::ascii_isdigit(text[0]) && text[0] != '-' && text[0] != '+' && text[0] != '.') return false;
  std::string bare(text);
  if (text[0] != '.') std::erase(bare, '_');
  return AppendInteger(bare, out) || AppendFloat(bare, out);
}

}  // namespace

bool AppendPlainScalar(std::string_view text, std::string& out) {
  if (const std::string_view literal = Literal(text); !literal.empty()) {
    out += literal;
    return true;
  }
  if (IsAnyOf(WithoutSign(text), {".inf", ".Inf", ".INF"}) || IsAnyOf(text, {".nan", ".NaN", ".NAN"})) {
    return false;
  }
  if (!AppendNumber(text, out)) AppendString(text, Escapes::kRequired, out);
  return true;
}

}  // namespace chandler::json
