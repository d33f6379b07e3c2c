#include "services/resolver/bundle/shape.h"

#include <cmath>

#include "services/resolver/bundle/quantity.h"

namespace chandler::bundle {
namespace {

constexpr std::string_view kShapeTable =
#include "shapes.inc"
    ;

constexpr size_t kMaxMistakes = 20;

struct Field {
  std::string_view type;
  bool empty_is_absent = false;
};

struct Shape {
  absl::flat_hash_map<std::string_view, Field> fields;
  std::vector<std::string_view> required;
};

const absl::flat_hash_map<std::string_view, Shape>& Shapes() {
  static const auto shapes = [] {
    absl::flat_hash_map<std::string_view, Shape> table;
    Shape* shape = nullptr;
    for (std::string_view line : Split(kShapeTable, '\n')) {
      if (line.empty() || line.starts_with('#')) continue;
      if (const size_t equals = line.find('='); equals != std::string_view::npos) {
        shape = &table[Trim(line.substr(0, equals))];
        line.remove_prefix(equals + 1);
      }
      for (const std::string_view word : Split(line, ' ')) {
        if (word.empty()) continue;
        const size_t colon = word.find(':');
        const std::string_view name = word.substr(0, word.find_first_of("!?:"));
        const std::string_view mark = word.substr(name.size(), 1);
        shape->fields[name] = {colon == std::string_view::npos ? "string" : word.substr(colon + 1),
                               mark == "?"};
        if (mark == "!") shape->required.push_back(name);
      }
    }
    return table;
  }();
  return shapes;
}

bool IsEmptyValue(const json::Value& value) {
  if (value.is_array()) return value.get_array().empty();
  if (value.is_object()) return value.get_object().empty();
  return value.is_string() ? value.get_string().empty() : value == false || value == 0;
}

// Writes 1.0 as 1, and returns whether `value` is a number without a fraction.
bool MakeWhole(json::Value& value) {
  const double* real = value.if_double();
  if (real == nullptr) return value.is_number();
  if (*real != std::trunc(*real)) return false;
  if (std::abs(*real) < 0x1p63) value = static_cast<int64_t>(*real);
  return true;
}

class Conformer {
 public:
  Conformer(Reading reading, std::string_view path) : strict_(reading == Reading::kStrict), path_(path) {}

  void Visit(json::Value& value, std::string_view type) {
    if (type == "any") return;
    if (value.is_null() && strict_) return Report(mistakes_.of_form, MissingField(path_));
    if (type == "string") {
      if (value.is_null()) value.emplace_string();
      Expect(value.is_string(), value, "string");
    } else if (type.starts_with('[')) {
      if (Expect(value.is_array(), value, "array"))
        VisitItems(value.get_array(), type.substr(1, type.size() - 2));
    } else if (type.starts_with('{')) {
      if (!Expect(value.is_object(), value, "object")) return;
      for (auto& member : value.get_object())
        VisitChild(member.key(), member.value(), type.substr(1, type.size() - 2));
    } else if (const auto shape = Shapes().find(type.substr(0, type.find('|'))); shape != Shapes().end()) {
      if (value.is_null()) value.emplace_object();
      if (value.is_bool() && type.ends_with("|bool")) return;
      if (Expect(value.is_object(), value, "object")) VisitFields(value.get_object(), shape->second);
    } else {
      VisitScalar(value, type);
    }
  }

  Mistakes Finish() && { return std::move(mistakes_); }

 private:
  void VisitScalar(json::Value& value, std::string_view type) {
    if (type == "bool") {
      Expect(value.is_bool(), value, "boolean");
    } else if (type == "number") {
      MakeWhole(value);
      Expect(value.is_number(), value, "number");
    } else if (type == "quantity") {
      if (value.is_null()) value = 0;
      if (!Expect(value.is_string() || value.is_number(), value, "string or number")) return;
      const std::string text = value.is_string() ? std::string(json::Text(value)) : json::Serialize(value);
      if (const std::optional<std::string> canonical = CanonicalQuantity(text)) {
        value = *canonical;
      } else {
        Report(mistakes_.of_value,
               fmt::format("field {}: {} is not a quantity, such as 500m or 2Gi", Quote(path_), Quote(text)));
      }
    } else if ((type != "intOrString" || !value.is_string()) && Expect(MakeWhole(value), value, "integer")) {
      if (!value.is_int64() || (type != "int64" && !std::in_range<int32_t>(value.get_int64()))) {
        Report(mistakes_.of_value,
               fmt::format("field {}: {} is out of range", Quote(path_), json::Serialize(value)));
      }
    }
  }

  void VisitItems(json::Array& items, std::string_view type) {
    for (size_t i = 0; i < items.size(); ++i) VisitChild(fmt::format_int(i).c_str(), items[i], type);
  }

  void VisitFields(json::Object& object, const Shape& shape) {
    for (const std::string_view name : shape.required) {
      if (strict_ && !object.contains(name)) Report(mistakes_.of_form, MissingField(name));
    }
    for (auto* member = object.begin(); member != object.end();) {
      const auto field = shape.fields.find(member->key());
      bool keep = field != shape.fields.end() && (strict_ || !member->value().is_null());
      if (keep) {
        VisitChild(member->key(), member->value(), field->second.type);
        keep = !field->second.empty_is_absent || !IsEmptyValue(member->value());
      } else if (strict_) {
        Report(mistakes_.of_form, UnknownField(member->key()));
      }
      member = keep ? member + 1 : object.erase(member);
    }
  }

  void VisitChild(std::string_view name, json::Value& value, std::string_view type) {
    const size_t parent_size = path_.size();
    if (parent_size > 0) path_ += '.';
    path_ += name;
    Visit(value, type);
    path_.resize(parent_size);
  }

  bool Expect(bool holds, const json::Value& value, std::string_view want) {
    if (!holds && mistakes_.of_form.size() < kMaxMistakes)
      Report(mistakes_.of_form, WrongType(path_, value, want));
    return holds;
  }

  static void Report(std::vector<std::string>& lines, std::string line) {
    if (lines.size() < kMaxMistakes) lines.push_back(std::move(line));
  }

  const bool strict_;
  std::string path_;
  Mistakes mistakes_;
};

}  // namespace

Mistakes Conform(json::Value& value, std::string_view shape, Reading reading, std::string_view path) {
  Conformer conformer(reading, path);
  conformer.Visit(value, shape);
  return std::move(conformer).Finish();
}

absl::Status ConformManifest(json::Value& value, std::string_view shape) {
  const Mistakes mistakes = Conform(value, shape, Reading::kLenient);
  if (!mistakes.of_form.empty()) return absl::InvalidArgumentError(mistakes.of_form.front());
  if (!mistakes.of_value.empty()) return absl::InvalidArgumentError(mistakes.of_value.front());
  return absl::OkStatus();
}

std::string UnknownField(std::string_view name) { return "unknown field " + Quote(name); }

std::string MissingField(std::string_view name) {
  return fmt::format("required field {} is missing", Quote(name));
}

std::string WrongType(std::string_view path, const json::Value& got, std::string_view want) {
  const std::string_view name = got.is_number() ? "number"
                                : got.is_bool() ? "boolean"
                                                : std::string_view(to_string(got.kind()));
  return fmt::format("invalid type for field {}: got {}, want {}", Quote(path), name, want);
}

}  // namespace chandler::bundle
