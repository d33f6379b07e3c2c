#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "libs/common/base/status.h"
#include "libs/common/base/text.h"

// JSON trees, for content that is edited or compared. Never brace-initialise a Value with one element:
// that makes an array.
namespace chandler::json {

using Value = boost::json::value;
using Object = boost::json::object;
using Array = boost::json::array;

// Far above any real CRD schema, and low enough for recursive code to walk.
inline constexpr int kMaxDepth = 512;

// Reads exactly one JSON value. Of repeated keys the last wins.
absl::StatusOr<Value> Parse(std::string_view text);

// Builds only the part at a dotted path, which is null if it is missing. For text without repeated keys.
absl::StatusOr<Value> ParsePart(std::string_view text, std::string_view path);

enum class Escapes {
  kRequired,  // Only those that JSON demands.
  kHtml,      // Also < > & U+2028 U+2029, as Go writes them; some of OLM's hashes depend on it.
  kYamlSafe,  // Also U+007F to U+009F, U+2028, U+2029, U+FFFE and U+FFFF, which a YAML parser mangles.
};

struct Style {
  Escapes escapes = Escapes::kYamlSafe;  // The API server reads an apply body as YAML.
  bool sort_keys = true;
};

// Compact text. With sorted keys, equal values give equal bytes.
std::string Serialize(const Value& value, Style style = {});

// Appends `text` as a JSON string, quotes included.
void AppendString(std::string_view text, Escapes escapes, std::string& out);

// Lenient readers. `path` is dotted ("spec.source.type"), and empty means `root` itself. A missing field,
// or one of another type, reads as null, empty, zero or false. Results point into `root`.
const Value& At(const Value& root, std::string_view path);
std::string_view Text(const Value& root, std::string_view path = {});
int64_t Integer(const Value& root, std::string_view path = {});
bool Flag(const Value& root, std::string_view path = {});
const Array& Items(const Value& root, std::string_view path = {});
const Object& Members(const Value& root, std::string_view path = {});
std::vector<std::string> Texts(const Value& root, std::string_view path = {});
TextMap TextMembers(const Value& root, std::string_view path = {});

// The object at `path`, made where it or its parents are missing or are not objects.
Object& Edit(Value& root, std::string_view path = {});

Object ToObject(const TextMap& map);
Array ToArray(const std::vector<std::string>& texts);

}  // namespace chandler::json
