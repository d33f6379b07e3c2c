#include "services/resolver/bundle/schema_diff.h"

#include <set>
#include <span>

namespace chandler::bundle {
namespace {

using TextSet = std::set<std::string>;

constexpr std::string_view kPreservesUnknown = "x-kubernetes-preserve-unknown-fields";
constexpr std::string_view kMapValues = "additionalProperties";
constexpr std::string_view kProseKeys[] = {"description", "title", "example", "externalDocs"};
constexpr std::string_view kLowerBounds[] = {"minimum", "minLength", "minItems", "minProperties"};
constexpr std::string_view kUpperBounds[] = {"maximum", "maxLength", "maxItems", "maxProperties"};
// Constraints whose removal only admits more.
constexpr std::string_view kDroppableKeys[] = {
    "enum",  "pattern", "format", "multipleOf", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum",
    "allOf", "anyOf",   "oneOf",  "not"};

bool IsAmong(std::string_view key, std::span<const std::string_view> keys) {
  return std::ranges::count(keys, key) > 0;
}

std::string Compact(const json::Value& value) {
  return json::Serialize(value, {.escapes = json::Escapes::kRequired});
}

TextSet CompactItems(const json::Value& list) {
  TextSet items;
  for (const json::Value& item : json::Items(list)) items.insert(Compact(item));
  return items;
}

TextSet Without(TextSet all, const TextSet& others) {
  for (const std::string& other : others) all.erase(other);
  return all;
}

std::string Listed(const TextSet& items) { return fmt::format("[{}]", fmt::join(items, " ")); }

// For a schema, or a list of them.
void RemoveProse(json::Value& schema) {
  if (json::Array* list = schema.if_array()) std::ranges::for_each(*list, RemoveProse);
  json::Object* node = schema.if_object();
  if (node == nullptr) return;
  for (const std::string_view key : kProseKeys) node->erase(key);
  for (const std::string_view key : {"items", "additionalProperties", "allOf", "anyOf", "oneOf", "not"}) {
    if (json::Value* child = node->if_contains(key)) RemoveProse(*child);
  }
  if (json::Value* properties = node->if_contains("properties")) {
    for (auto& property : json::Edit(*properties)) RemoveProse(property.value());
  }
}

json::Value WithoutProse(json::Value schema) {
  RemoveProse(schema);
  return schema;
}

// Each of these gives the text of its finding, or "". The two values differ, and either may be null.

std::string RequiredChange(const json::Value& before, const json::Value& after) {
  const std::vector<std::string> had = json::Texts(before);
  const std::vector<std::string> has = json::Texts(after);
  const TextSet added = Without({has.begin(), has.end()}, {had.begin(), had.end()});
  return added.empty() ? "" : "new required fields: " + Listed(added);
}

std::string DefaultChange(const json::Value& before, const json::Value& after) {
  const std::string had = Quote(Compact(before));
  const std::string has = Quote(Compact(after));
  if (before.is_null()) return "default added when there was none previously : " + has;
  if (after.is_null()) return "default value removed : " + had;
  return had == has ? "" : fmt::format("default value changed : {} -> {}", had, has);
}

std::string EnumChange(const json::Value& before, const json::Value& after) {
  if (before.is_null())
    return "enum constraint added when there was none previously : " + Listed(CompactItems(after));
  const TextSet removed = Without(CompactItems(before), CompactItems(after));
  return removed.empty() ? "" : "allowed enum values removed : " + Listed(removed);
}

std::string BoundChange(bool lower, const json::Value& before, const json::Value& after) {
  const std::string_view word = lower ? "minimum" : "maximum";
  if (after.is_null()) return "";
  if (before.is_null())
    return fmt::format("{} constraint added when there was none previously : {}", word, Compact(after));
  const auto number = [](const json::Value& v) {
    return v.is_int64() ? static_cast<long double>(v.get_int64()) : v.to_number<double>();
  };
  if (lower ? number(after) <= number(before) : number(after) >= number(before)) return "";
  return fmt::format("{} {} : {} -> {}", word, lower ? "increased" : "decreased", Compact(before),
                     Compact(after));
}

std::string OneOfChange(const json::Value& before, const json::Value& after) {
  const TextSet had = CompactItems(WithoutProse(before));
  const TextSet has = CompactItems(WithoutProse(after));
  if (had.empty()) return "oneOf constraint added when there was none previously: " + Listed(has);
  if (const TextSet removed = Without(had, has); !removed.empty())
    return "allowed oneOf schemas removed: " + Listed(removed);
  return had == has ? "" : "allowed oneOf schemas added: " + Listed(Without(has, had));
}

// Nullopt for a key that has no check of its own.
std::optional<std::string> NamedChange(std::string_view key, const json::Value& before,
                                       const json::Value& after) {
  const auto texts = [&] {
    return fmt::format("{} -> {}", Quote(json::Text(before)), Quote(json::Text(after)));
  };
  if (key == "type") return "type changed : " + texts();
  if (key == "pattern")
    return fmt::format("pattern {} : {}", before.is_null() ? "added" : "changed", texts());
  if (key == "nullable") return json::Flag(after) ? "" : "nullable removed : true -> false";
  if (key == "required") return RequiredChange(before, after);
  if (key == "default") return DefaultChange(before, after);
  if (key == "enum") return EnumChange(before, after);
  if (key == "oneOf") return OneOfChange(before, after);
  if (IsAmong(key, kLowerBounds) || IsAmong(key, kUpperBounds))
    return BoundChange(IsAmong(key, kLowerBounds), before, after);
  return std::nullopt;
}

// For any other key: what changed, or "" if that is harmless.
std::string OtherChange(std::string_view key, const json::Value& before, const json::Value& after) {
  if (key == "x-kubernetes-validations") {
    const TextSet added = Without(CompactItems(after), CompactItems(before));
    return added.empty() ? "" : fmt::format("{} gains {}", key, Listed(added));
  }
  const auto is_atomic = [](const json::Value& type) { return type.is_null() || type == "atomic"; };
  if (key == "x-kubernetes-list-type" && is_atomic(before) && is_atomic(after)) return "";
  if (key == kPreservesUnknown && !json::Flag(before)) return "";
  const std::string had = Compact(WithoutProse(before));
  const std::string has = Compact(WithoutProse(after));
  return had == has ? "" : fmt::format("{} {} -> {}", key, had, has);
}

class SchemaDiff {
 public:
  explicit SchemaDiff(int64_t& bytes_left) : bytes_left_(bytes_left) {}

  absl::StatusOr<std::vector<SchemaFinding>> Run(const json::Value& before, const json::Value& after) && {
    Visit(before, after, false);
    if (bytes_left_ < 0) return absl::InvalidArgumentError("the schemas differ in too many places to list");
    std::ranges::sort(findings_);
    return std::move(findings_);
  }

 private:
  void Report(std::string_view check, std::string text = {}) {
    bytes_left_ -= std::ssize(path_) + std::ssize(text) + int64_t{sizeof(SchemaFinding)};
    if (bytes_left_ >= 0) findings_.push_back({path_, check, std::move(text)});
  }

  void Visit(const json::Value& before, const json::Value& after, bool in_map_values) {
    if (!before.is_object()) return;
    if (!after.is_object()) return Report(kFieldRemovalCheck);
    CompareNodes(before, after, in_map_values);
    static const json::Value missing;
    const json::Object& kept = json::Members(after, "properties");
    for (const auto& property : json::Members(before, "properties")) {
      const json::Value* other = kept.if_contains(property.key());
      VisitChild(property.key(), property.value(), other == nullptr ? missing : *other, in_map_values);
    }
    VisitChild("items", json::At(before, "items"), json::At(after, "items"), in_map_values);
    VisitChild(kMapValues, json::At(before, kMapValues), json::At(after, kMapValues), true);
  }

  void VisitChild(std::string_view name, const json::Value& before, const json::Value& after,
                  bool in_map_values) {
    const size_t parent_size = path_.size();
    path_.append(".").append(name);
    Visit(before, after, in_map_values);
    path_.resize(parent_size);
  }

  void CompareNodes(const json::Value& before, const json::Value& after, bool in_map_values) {
    TextSet unhandled;
    const auto compare = [&](std::string_view key) {
      const json::Value& had = json::At(before, key);
      const json::Value& has = json::At(after, key);
      const bool has_own_path =
          key == "properties" || key == "items" || (key == kMapValues && had.is_object());
      if (has_own_path || IsAmong(key, kProseKeys) || had == has ||
          (has.is_null() && IsAmong(key, kDroppableKeys)))
        return;
      if (std::optional<std::string> text = NamedChange(key, had, has)) {
        if (!text->empty()) Report(key, *std::move(text));
      } else if (std::string other = OtherChange(key, had, has); !other.empty()) {
        unhandled.insert(std::move(other));
      }
    };
    for (const auto& member : before.get_object()) compare(member.key());
    for (const auto& member : after.get_object()) {
      if (!before.get_object().contains(member.key())) compare(member.key());
    }
    // Stored data may already use the name, with another type.
    if (in_map_values && json::Flag(before, kPreservesUnknown)) {
      for (const auto& property : json::Members(after, "properties")) {
        if (json::Members(before, "properties").contains(property.key())) continue;
        unhandled.insert(
            fmt::format("property {} added where unknown fields were kept", Quote(property.key())));
      }
    }
    if (!unhandled.empty()) {
      Report("unhandled", fmt::format("unhandled changes found ({})", fmt::join(unhandled, "; ")));
    }
  }

  int64_t& bytes_left_;
  std::string path_ = "^";
  std::vector<SchemaFinding> findings_;
};

}  // namespace

absl::StatusOr<std::vector<SchemaFinding>> DiffSchemas(const json::Value& before, const json::Value& after,
                                                       int64_t& bytes_left) {
  return SchemaDiff(bytes_left).Run(before, after);
}

}  // namespace chandler::bundle
