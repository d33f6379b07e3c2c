#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "libs/common/json/reader.h"

// The YAML half of DocumentReader, and what both halves use. Not for use outside this folder.
namespace chandler::json {

// The number of line feeds.
int64_t CountLines(std::string_view text);

// The messages for a document past kMaxDocumentBytes and kMaxDepth.
std::string TooLarge();
std::string TooDeep();

// Appends the JSON for an unquoted scalar. False for infinity and NaN, which JSON cannot hold.
bool AppendPlainScalar(std::string_view text, std::string& out);

// Gets one document as JSON text, which it may pad, and its first line. False stops the reading.
using JsonTextVisitor = absl::FunctionRef<bool(std::string& text, int64_t line)>;

// Rewrites a YAML stream as JSON, one document at a time. Reading adds to `alias_allowance`, and copying
// takes from it.
std::optional<SyntaxError> TranscodeYaml(ByteSource source, int64_t first_line, size_t& alias_allowance,
                                         JsonTextVisitor visit);

}  // namespace chandler::json
