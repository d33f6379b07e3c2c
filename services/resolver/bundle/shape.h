#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"

// Reads JSON through the field names and types in shapes.txt.
namespace chandler::bundle {

enum class Reading {
  kLenient,  // For manifests: unknown fields and nulls are dropped.
  kStrict,   // For configuration: they are mistakes, and so is a missing required field.
};

// A line each, at most 20 of either kind.
struct Mistakes {
  std::vector<std::string> of_form;   // Wrong types, and unknown or missing fields.
  std::vector<std::string> of_value;  // Bad quantities, and numbers out of range.
};

// Brings `value` into the named shape, with quantities in canonical form. `path` is its name in messages.
Mistakes Conform(json::Value& value, std::string_view shape, Reading reading, std::string_view path = {});

// A lenient reading that fails with its first mistake.
absl::Status ConformManifest(json::Value& value, std::string_view shape);

// The lines for mistakes of form.
std::string UnknownField(std::string_view name);
std::string MissingField(std::string_view name);
std::string WrongType(std::string_view path, const json::Value& got, std::string_view want);

}  // namespace chandler::bundle
