#pragma once

#include <charconv>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/string_view.h>

namespace chandler {

// Debian builds Abseil with a string_view of its own. Chandler passes std::string_view and converts here.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

struct StringHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return absl::Hash<std::string_view>()(text); }
};

// Hash containers that can be searched with a std::string_view.
template <typename Value>
using StringMap = absl::flat_hash_map<std::string, Value, StringHash, std::equal_to<>>;
using StringSet = absl::flat_hash_set<std::string, StringHash, std::equal_to<>>;

// Labels, annotations or headers, in key order.
using TextMap = std::map<std::string, std::string, std::less<>>;

// The value under `key`, or "" if there is none.
std::string_view Lookup(const TextMap& map, std::string_view key);

// Keeps empty parts, so "" gives one.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string_view Trim(std::string_view text);

// In double quotes, with quotes, backslashes and control characters escaped and invalid UTF-8 as \xNN.
std::string Quote(std::string_view text);

// The same without the quotes, for OLM's messages that have none.
std::string Escaped(std::string_view text);

std::string_view WithoutByteOrderMark(std::string_view text);

// The longest prefix of at most `max_bytes` that ends between UTF-8 characters.
std::string_view CutAtCharacter(std::string_view text, size_t max_bytes);

// Nullopt unless all of `text` is a decimal number that fits.
template <typename Integer>
std::optional<Integer> ParseInteger(std::string_view text) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace chandler
