#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <absl/functional/function_ref.h>

#include "libs/common/json/json.h"

namespace simdjson::dom {
class element;
}  // namespace simdjson::dom

// Reads files of any size one document at a time. documents.h is the simple form.
namespace chandler::json {

// A parsed value in the reader's own buffers. An object may repeat a key: the last one counts.
using Element = simdjson::dom::element;

inline constexpr size_t kMaxDocumentBytes = size_t{64} << 20;

// Anchors, aliases and merge keys may copy this much, plus kAliasFactor times the YAML read so far.
inline constexpr size_t kAliasAllowanceBytes = size_t{8} << 20;
inline constexpr size_t kAliasFactor = 10;

struct SyntaxError {
  int64_t line = 0;  // Counts from 1.
  std::string message;
};

// Fills the buffer with up to `size` bytes and says how many; 0 ends the input.
using ByteSource = absl::FunctionRef<size_t(char* buffer, size_t size)>;

// Gets a document, valid during the call only, and the line on which it starts. False stops the reading.
using DocumentVisitor = std::function<bool(const Element& document, int64_t line)>;

// Input that starts with "{" is a run of JSON values, unless the first or second of them is not JSON. All
// else is YAML, by Kubernetes' rules. Memory follows the largest document, not the file. For one thread.
class DocumentReader {
 public:
  DocumentReader();
  ~DocumentReader();

  // Visits the documents in order up to the first error, leaving out empty and null ones. Files read
  // through one reader share its buffers and its allowance for aliases.
  std::optional<SyntaxError> Read(ByteSource source, const DocumentVisitor& visit);

 private:
  struct Buffers;
  class Pass;

  std::unique_ptr<Buffers> buffers_;
};

Value ToTree(const Element& element);

// Appends compact JSON with sorted keys and Escapes::kRequired, without building a tree.
void AppendSorted(const Element& element, std::string& out);

}  // namespace chandler::json
